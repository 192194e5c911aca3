import { escapeControls } from "../terminal.ts";

const REDRAW_MS = 100;
const LOG_MS = 10_000;
const LOG_NEWS_MS = 2000;

type Screen = Pick<NodeJS.WriteStream, "isTTY" | "columns"> & { write: (text: string) => unknown };

/** What is going on: redrawn in place on a terminal, and a plain line now and then anywhere else. */
export class StatusLine {
  readonly #screen: Screen;
  readonly #now: () => number;
  #shownAt: number;
  #note: string | undefined;
  #rows = 0;

  constructor(screen: Screen = process.stderr, now = () => performance.now()) {
    this.#screen = screen;
    this.#now = now;
    this.#shownAt = now();
  }

  /** With a `share`, a terminal also gets a bar. A new `note` is logged sooner than the next line is due. */
  show(text: string, { share, note }: { share?: number; note?: string } = {}): void {
    const { isTTY, columns } = this.#screen;
    const isNews = note !== undefined && note !== this.#note;
    const pauseMs = isTTY ? REDRAW_MS : isNews ? LOG_NEWS_MS : LOG_MS;
    if (this.#now() - this.#shownAt < pauseMs) return;
    this.#shownAt = this.#now();
    this.#note = note;
    if (!isTTY) return void this.#screen.write(`${escapeControls(note === undefined ? text : `${text}. ${note}`)}\n`);

    // Rows are broken here, short of the edge, so that their number is known when they are to be erased.
    const width = Math.max((columns || 80) - 1, 1);
    const bar = share === undefined ? "" : barOf(share, Math.min(30, width - text.length - 1));
    const lines = [bar + text, note ?? ""].map(escapeControls);
    const rows = lines.flatMap((line) => line.match(new RegExp(`.{1,${width}}`, "gu")) ?? []);
    this.#screen.write(`${this.#eraser()}${rows.join("\n")}\n`);
    this.#rows = rows.length;
  }

  /** Makes room for other output. */
  clear(): void {
    this.#screen.write(this.#eraser());
    this.#rows = 0;
  }

  #eraser(): string {
    return this.#rows === 0 ? "" : `\r\u001B[${this.#rows}A\u001B[J`;
  }
}

function barOf(share: number, width: number): string {
  return width < 5 ? "" : `${"█".repeat(Math.floor(share * width)).padEnd(width, "░")} `;
}
