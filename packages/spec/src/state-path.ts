import { quote } from "./wording.ts";

export class PathSyntaxError extends Error {
  override readonly name = "PathSyntaxError";
}

const WHOLE_VALUE = new Set(["", "$", "*"]);
const PROTOTYPE_KEYS = new Set(["__proto__", "constructor", "prototype"]);
const SEGMENT = /\.([^.[\]]+)|\[(\d{1,15})\]/gy;

/** Splits `a.b[0].c` into keys and indexes. The path of a whole value ("", "$" or "*") has none. */
export function parsePath(text: string): (string | number)[] {
  if (WHOLE_VALUE.has(text)) return [];
  const relative = text.replace(/^\$(?:\.|(?=\[))/, "");
  const dotted = relative.startsWith("[") ? relative : `.${relative}`;

  const segments: (string | number)[] = [];
  let readChars = 0;
  for (const [match, key, index] of dotted.matchAll(SEGMENT)) {
    if (key !== undefined && PROTOTYPE_KEYS.has(key)) {
      throw new PathSyntaxError(`A path cannot go through ${quote(key)}. Use another key.`);
    }
    segments.push(key ?? Number(index));
    readChars += match.length;
  }
  if (readChars < dotted.length) {
    throw new PathSyntaxError(`${quote(text)} has an empty key or a malformed index. Write a path like "a.b[0].c".`);
  }
  return segments;
}
