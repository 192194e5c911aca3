import type { Limits } from "@drover/spec";
import { CsvError, parse, type Parser } from "csv-parse";
import { BadRow, maxRowBytes, rowTooLarge } from "./bad-row.ts";
import { countLineEnds } from "./blocks.ts";

export interface CsvRecord {
  /** The line on which it starts. */
  line: number;
  lastLine: number;
  cells: string[];
  /** The number of cells up to the last that is not empty. */
  width: number;
}

/** For a file of one column, whose cells may hold commas without quotes. No text has this character. */
export const NO_DELIMITER = "\0";

const QUOTE_FIX = 'Put quotes around the whole cell, and write each quote inside it as "".';

/** Splits text into records as it arrives, and passes over empty rows. A fault in the quoting ends it. */
export class RecordSplitter {
  fault: BadRow | undefined;
  readonly #parser: Parser;
  readonly #firstLine: number;
  readonly #limits: Limits;
  #records: CsvRecord[] = [];
  #linesInRecords = 0;
  #bytesSinceRecord = 0;

  constructor(delimiter: string, firstLine: number, limits: Limits) {
    this.#firstLine = firstLine;
    this.#limits = limits;
    this.#parser = parse({
      delimiter,
      record_delimiter: "\n",
      relax_column_count: true,
      skip_empty_lines: true,
      // Together these take `5" disk` as it is, and refuse text after a closing quote. That text is the one sign that
      // a quote which was left open has swallowed rows.
      relax_quotes: true,
      trim: true,
      on_record: (cells) => this.#take(cells),
    });
    // The callbacks of `write` and `end` get the same error.
    this.#parser.on("error", () => {}).resume();
  }

  async write(text: string): Promise<CsvRecord[]> {
    const bytes = Buffer.from(text);
    const records = await this.#feed((done) => this.#parser.write(bytes, done));
    // The parser's own limit does not count delimiters.
    if (this.#bytesSinceRecord > maxRowBytes(this.#limits)) {
      this.fault ??= rowTooLarge(this.#nextLine(), this.#limits, "Look for a quote that is opened and never closed.");
    }
    this.#bytesSinceRecord += bytes.length;
    return records;
  }

  end(): Promise<CsvRecord[]> {
    return this.#feed((done) => this.#parser.end(done));
  }

  async #feed(send: (done: (error?: Error | null) => void) => void): Promise<CsvRecord[]> {
    const error = this.fault ? undefined : await new Promise<Error | null | undefined>(send);
    if (error) this.fault = this.#explain(error);
    const records = this.#records;
    this.#records = [];
    return records;
  }

  #take(cells: string[]): undefined {
    const line = this.#nextLine();
    const lineEnds = cells.reduce((sum, cell) => sum + countLineEnds(cell), 0);
    this.#linesInRecords += lineEnds + 1;
    this.#bytesSinceRecord = 0;
    const width = cells.findLastIndex((cell) => /\S/.test(cell)) + 1;
    if (width > 0) this.#records.push({ line, lastLine: line + lineEnds, cells, width });
  }

  #nextLine(): number {
    return this.#firstLine + this.#linesInRecords + this.#parser.info.empty_lines;
  }

  #explain(error: Error): BadRow {
    if (!(error instanceof CsvError)) throw error;
    const cause =
      error.code === "CSV_QUOTE_NOT_CLOSED"
        ? "A quote is opened in this row and never closed."
        : `A quoted cell in this row has more text after its closing quote, on line ${this.#firstLine + this.#parser.info.lines - 1}.`;
    return new BadRow(this.#nextLine(), `${cause} ${QUOTE_FIX}`);
  }
}
