import { distance } from "fastest-levenshtein";

const MAX_QUOTED_CHARS = 80;

/** An author's text inside a message: escaped, and cut so that a huge value cannot make a huge answer. */
export function quote(text: string): string {
  return JSON.stringify(text.length > MAX_QUOTED_CHARS ? `${text.slice(0, MAX_QUOTED_CHARS)}…` : text);
}

export function quoteAll(texts: Iterable<string>): string {
  return Array.from(texts, quote).join(", ");
}

/** Asks about the known name that `text` is most likely a slip for, or gives the `advice` when none is close. */
export function suggest(text: string, known: Iterable<string>, advice: string): string {
  if (text.length > MAX_QUOTED_CHARS) return advice;
  let nearest: string | undefined;
  let bound = Math.ceil(text.length / 3) + 1;
  for (const name of known) {
    if (Math.abs(name.length - text.length) >= bound) continue;
    const edits = distance(text.toLowerCase(), name.toLowerCase());
    if (edits < bound) [nearest, bound] = [name, edits];
  }
  return nearest === undefined ? advice : `Did you mean ${quote(nearest)}?`;
}
