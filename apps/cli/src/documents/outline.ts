import { pointer } from "@drover/spec";

/** A member of an object or an element of a list. The root's children have depth 0. */
export interface Entry {
  depth: number;
  key: string | number;
  offset: number;
}

export interface Parsed {
  value: unknown;
  /** Every entry, in the order of the text. */
  outline: () => Iterable<Entry>;
}

export class TextError extends Error {
  readonly offset: number;
  readonly path: string;

  constructor(message: string, offset: number, path = "") {
    super(message);
    this.offset = offset;
    this.path = path;
  }
}

/** Parsers keep the last of two equal keys, which would drop half of an edit without a word. */
export function refuseDuplicateKeys(outline: Iterable<Entry>): void {
  const path: Entry["key"][] = [];
  const keysByDepth: (Set<string> | undefined)[] = [];
  for (const { depth, key, offset } of outline) {
    path.length = depth;
    path.push(key);
    keysByDepth.length = depth + 1;
    if (typeof key === "number") continue;
    const keys = (keysByDepth[depth] ??= new Set());
    if (keys.has(key)) {
      throw new TextError(`The key ${JSON.stringify(key)} appears twice. Keep one.`, offset, pointer(...path));
    }
    keys.add(key);
  }
}

/** Where each JSON pointer leads in the text, in one pass. One that names nothing leads to its nearest ancestor. */
export function offsetsOf(outline: Iterable<Entry>, paths: readonly string[]): number[] {
  const lineages = paths.map((path) => path.split("/").map((_, index, parts) => parts.slice(0, index + 1).join("/")));
  const wanted = new Set(lineages.flat());
  const found = new Map<string, number>();
  /** By depth, the pointer of the entries' parent, for as long as that is a wanted one. */
  const parents = [""];
  for (const { depth, key, offset } of outline) {
    const parent = parents[depth];
    if (parent === undefined) continue;
    parents.length = depth + 1;
    const path = parent + pointer(key);
    if (!wanted.has(path)) continue;
    found.set(path, offset);
    parents.push(path);
  }
  return lineages.map((lineage) => lineage.flatMap((path) => found.get(path) ?? []).at(-1) ?? 0);
}
