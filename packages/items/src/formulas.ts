/** Apostrophes are part of the match so that a cell which had them already gets one more, and comes back as it was. */
const FORMULA = /^'*(?:\s*[=+\-@＝＋－＠]|[\t\r])/;
const NEGATIVE_NUMBER = /^-\d+(?:[.,]\d+)?(?:e[+-]?\d+)?$/i;

/** Puts an apostrophe before a cell that a spreadsheet would execute. */
export function defuse(cell: string): string {
  return FORMULA.test(cell) && !NEGATIVE_NUMBER.test(cell) ? `'${cell}` : cell;
}

export function undefuse(cell: string): string {
  return cell.startsWith("'") && FORMULA.test(cell) ? cell.slice(1) : cell;
}
