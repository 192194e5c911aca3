/** Control characters other than tabs and line ends, and the marks that reorder the text around them. */
const UNSAFE = /(?!\r\n|[\n\t])[\p{Cc}\u202A-\u202E\u2066-\u2069]/gu;

/** Text from a run or a file must not drive the reader's terminal. The escapes are also valid inside JSON strings. */
export function escapeControls(text: string): string {
  return text.replace(UNSAFE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** The command's answer, for a person. */
export function print(text: string): void {
  process.stdout.write(`${escapeControls(text)}\n`);
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value, undefined, 2));
}

/** A run's output, which a pipe or a file gets unchanged. */
export function printOutput(text: string): void {
  process.stdout.write(`${process.stdout.isTTY ? escapeControls(text) : text}\n`);
}

/** Everything that is not the answer. */
export function tell(text: string): void {
  process.stderr.write(`${escapeControls(text)}\n`);
}

export function formatTable(rows: readonly (readonly string[])[]): string {
  const cells = rows.map((row) => row.map((cell) => escapeControls(cell.replace(/\s+/g, " "))));
  const widths: number[] = [];
  for (const row of cells) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, cell.length);
  }
  const lines = cells.map((row) => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join("  "));
  return lines.map((line) => line.trimEnd()).join("\n");
}

/** For commands that the reader is invited to paste. */
export function shellQuote(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`;
}
