import { randomUUID } from "node:crypto";
import { open, unlink, type FileHandle } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseStored } from "@drover/spec";

const PAGE_ROWS = 1000;
const PAGE_CHARS = 256 * 1024;

/** Rows on disk, to be read back in pages any number of times. The file has no name, so no crash can leave it behind. */
export class Spool<Row> {
  readonly #file: FileHandle;
  readonly #pageBytes: number[] = [];
  #unwritten: string[] = [];
  #unwrittenChars = 0;

  private constructor(file: FileHandle) {
    this.#file = file;
  }

  static async open<Row>(): Promise<Spool<Row>> {
    const path = join(tmpdir(), `drover-${randomUUID()}`);
    const file = await open(path, "ax+", 0o600);
    await unlink(path);
    return new Spool(file);
  }

  async append(rows: readonly Row[]): Promise<void> {
    for (const row of rows) {
      const text = JSON.stringify(row);
      this.#unwrittenChars += text.length;
      if (this.#unwritten.push(text) === PAGE_ROWS || this.#unwrittenChars >= PAGE_CHARS) await this.#writePage();
    }
  }

  async *pages(): AsyncGenerator<Row[]> {
    let position = 0;
    for (const length of this.#pageBytes) {
      const { buffer } = await this.#file.read(Buffer.alloc(length), 0, length, position);
      position += length;
      yield parseStored<Row[]>(buffer.toString());
    }
    if (this.#unwritten.length > 0) yield parseStored<Row[]>(this.#unwrittenPage());
  }

  close(): Promise<void> {
    return this.#file.close();
  }

  async #writePage(): Promise<void> {
    const bytes = Buffer.from(this.#unwrittenPage());
    await this.#file.appendFile(bytes);
    this.#pageBytes.push(bytes.length);
    [this.#unwritten, this.#unwrittenChars] = [[], 0];
  }

  #unwrittenPage(): string {
    return `[${this.#unwritten.join()}]`;
  }
}
