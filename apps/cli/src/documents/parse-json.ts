import { type Entry, type Parsed, TextError } from "./outline.ts";

export function parseJson(text: string): Parsed {
  try {
    return { value: JSON.parse(text), outline: () => outline(text) };
  } catch (error) {
    throw error instanceof SyntaxError ? locateSyntaxError(text, error.message) : error;
  }
}

/** V8 gives most errors a position, but for a stray character it quotes the surrounding text instead. */
function locateSyntaxError(text: string, message: string): TextError {
  const [, cause, position] = /^(.+?)(?: in JSON)? at position (\d+)(?: \(line \d+ column \d+\))?$/.exec(message) ?? [];
  if (position !== undefined) return new TextError(`This is not valid JSON. ${cause}.`, Number(position));
  if (!hasStrayCharacter(text)) return new TextError("The JSON ends too early.", text.trimEnd().length);

  let [soundLength, brokenLength] = [0, text.length];
  while (brokenLength - soundLength > 1) {
    const length = Math.floor((soundLength + brokenLength) / 2);
    if (hasStrayCharacter(text.slice(0, length))) brokenLength = length;
    else soundLength = length;
  }
  const stray = JSON.stringify(text[soundLength]);
  return new TextError(`This is not valid JSON. Unexpected character ${stray}.`, soundLength);
}

function hasStrayCharacter(text: string): boolean {
  try {
    JSON.parse(text);
    return false;
  } catch (error) {
    return error instanceof SyntaxError && error.message.endsWith("is not valid JSON");
  }
}

/** The text has passed `JSON.parse`, so brackets, commas and strings are all that need telling apart. */
function* outline(text: string): Generator<Entry> {
  /** For each open list the index of its next element, and for each open object `undefined`. */
  const open: (number | undefined)[] = [];
  let entryIsDue = false;
  for (let offset = 0; offset < text.length;) {
    const character = text.charAt(offset);
    const end = character === '"' ? endOfString(text, offset) : offset + 1;
    if (character === "}" || character === "]") {
      open.pop();
      entryIsDue = false;
    } else if (character > " ") {
      if (entryIsDue) {
        const depth = open.length - 1;
        const index = open[depth];
        if (index !== undefined) open[depth] = index + 1;
        yield { depth, key: index ?? String(JSON.parse(text.slice(offset, end))), offset };
      }
      if (character === "{" || character === "[") open.push(character === "[" ? 0 : undefined);
      entryIsDue = "{[,".includes(character);
    }
    offset = end;
  }
}

function endOfString(text: string, start: number): number {
  let offset = start + 1;
  while (text[offset] !== '"') offset += text[offset] === "\\" ? 2 : 1;
  return offset + 1;
}
