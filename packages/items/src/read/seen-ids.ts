import { hash, randomUUID } from "node:crypto";

/** A slot is two words of a hash and a line number. No line is 0, which marks a free slot. */
const SLOT_WORDS = 3;
const FIRST_SLOTS = 16;
const MAX_LOAD = 0.85;
const GROWTH = 1.25;

interface Table {
  words: Uint32Array;
  count: number;
}

/**
 * Finds repeated ids in about 16 bytes each, where a Map of ten million would take gigabytes. Ids are compared by 76
 * bits of a salted hash, so ten million of them give one false alarm in a billion uploads, and a retry clears it.
 * Twelve of the bits choose one of many small tables, so that growing one never stalls the process.
 */
export class SeenIds {
  readonly #salt = randomUUID();
  readonly #tables = new Map<number, Table>();

  /** Returns the line on which the id was first seen, if this is not it. */
  add(id: string, line: number): number | undefined {
    const digest = hash("sha256", this.#salt + id, "hex");
    const bits = (from: number, to: number) => Number.parseInt(digest.slice(from / 4, to / 4), 16);
    const table = this.#tableFor(bits(64, 76));
    const firstLine = place(table.words, bits(0, 32), bits(32, 64), line);
    if (firstLine === undefined && ++table.count * SLOT_WORDS > table.words.length * MAX_LOAD) {
      table.words = grown(table.words);
    }
    return firstLine;
  }

  #tableFor(key: number): Table {
    let table = this.#tables.get(key);
    if (!table) this.#tables.set(key, (table = { words: new Uint32Array(FIRST_SLOTS * SLOT_WORDS), count: 0 }));
    return table;
  }
}

function place(words: Uint32Array, high: number, low: number, line: number): number | undefined {
  for (let at = (high % (words.length / SLOT_WORDS)) * SLOT_WORDS; ; at = (at + SLOT_WORDS) % words.length) {
    if (words[at + 2] === 0) {
      words[at] = high;
      words[at + 1] = low;
      words[at + 2] = line;
      return undefined;
    }
    if (words[at] === high && words[at + 1] === low) return words[at + 2];
  }
}

function grown(old: Uint32Array): Uint32Array {
  const words = new Uint32Array(Math.ceil((old.length / SLOT_WORDS) * GROWTH) * SLOT_WORDS);
  for (let at = 0; at < old.length; at += SLOT_WORDS) {
    const line = old[at + 2];
    if (line) place(words, old[at] ?? 0, old[at + 1] ?? 0, line);
  }
  return words;
}
