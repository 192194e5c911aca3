import { distance } from "fastest-levenshtein";

const MAX_QUOTED_CHARS = 80;
const MIN_PREFIX_CHARS = 3;

/** An author's text inside a message: escaped, and cut so that a huge value cannot make a huge answer. */
export function quote(text: string): string {
  return JSON.stringify(text.length > MAX_QUOTED_CHARS ? `${text.slice(0, MAX_QUOTED_CHARS)}…` : text);
}

export function quoteAll(texts: Iterable<string>): string {
  return Array.from(texts, quote).join(", ");
}

/** Asks about the known name that `text` is most likely a slip for, or gives the `advice` when none is close. */
export function suggest(text: string, known: Iterable<string>, advice: string): string {
  const nearest = text.length > MAX_QUOTED_CHARS ? undefined : nearestName(text.toLowerCase(), known);
  return nearest === undefined ? advice : `Did you mean ${quote(nearest)}?`;
}

/** The name within the fewest edits, up to a third of the text; failing that, one that the text is short for. */
function nearestName(text: string, known: Iterable<string>): string | undefined {
  let nearest: string | undefined;
  let completion: string | undefined;
  let maxEdits = Math.min(Math.ceil(text.length / 3), text.length - 1);
  for (const name of known) {
    if (text.length >= MIN_PREFIX_CHARS && name.startsWith(text)) completion ??= name;
    if (Math.abs(name.length - text.length) > maxEdits) continue;
    const edits = distance(text, name.toLowerCase());
    if (edits <= maxEdits) [nearest, maxEdits] = [name, edits - 1];
  }
  return nearest ?? completion;
}
