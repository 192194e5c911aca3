import { quote } from "@drover/spec";
import { fold } from "../sheet.ts";
import { BadRow, refusal } from "./bad-row.ts";
import type { CsvRecord } from "./csv-records.ts";
import { spell } from "./options.ts";

/** The top of a file, split by one of the delimiters that it might have. */
export interface Reading {
  delimiter: string;
  records: CsvRecord[];
}

export interface Candidate {
  delimiter: string;
  header: CsvRecord;
  above: CsvRecord[];
  below: CsvRecord[];
  /** How many of its cells name a column that the workflow or an option asks for. */
  named: number;
}

const MAX_ROWS_ABOVE = 20;
const NUMBER_OR_DATE = /^[-+]?\d[\d\s.,:/-]*$/;

/**
 * Known names are the best evidence of a header, and rows of the same length the next best. Where the evidence leaves
 * a doubt the file is refused, because a wrong guess would drop rows, or run a title as an item, without a word.
 * `isFirstRow` is set when the user has said where the header is.
 */
export function findHeader(
  readings: Reading[],
  names: ReadonlySet<string>,
  isFirstRow: boolean,
): Candidate | undefined {
  const countNames = ({ cells }: CsvRecord) => new Set(cells.map(fold).filter((cell) => names.has(cell))).size;
  const candidates = readings.flatMap(({ delimiter, records }) =>
    records.slice(0, isFirstRow ? 1 : MAX_ROWS_ABOVE + 1).map((header, place) => {
      const [above, below] = [records.slice(0, place), records.slice(place + 1)];
      return { delimiter, header, above, below, named: countNames(header) };
    }),
  );

  const named = candidates.filter((candidate) => candidate.named > 0);
  const [best, rival] =
    named.length > 0
      ? named.toSorted((a, b) => b.named - a.named || Number(isSplit(b)) - Number(isSplit(a)) || byPlaceAndFit(a, b))
      : readings.flatMap(({ delimiter }) => tableIn(candidates, delimiter) ?? []).toSorted((a, b) => fit(b) - fit(a));
  const chosen = best ?? candidates.toSorted(byPlaceAndFit)[0];
  if (chosen === undefined) return undefined;

  const { header, above } = chosen;
  if (chosen.named === 0 && rival?.header.line === header.line && fit(rival) === fit(chosen)) {
    const both = `${quote(chosen.delimiter)} or by ${quote(rival.delimiter)}`;
    throw refusal(new BadRow(header.line, `The cells could be separated by ${both}. Set ${spell("delimiter")}.`));
  }
  const doubt = isFirstRow ? undefined : doubtAbout(chosen, above.some(countNames));
  if (doubt === undefined) return chosen;
  throw refusal(new BadRow(header.line, `${doubt} Give the header's line number in ${spell("header_line")}.`));
}

const isSplit = ({ header }: Candidate) => header.cells.length > 1;

const fit = ({ header, below }: Candidate) => below.filter(({ cells }) => cells.length === header.cells.length).length;

function byPlaceAndFit(a: Candidate, b: Candidate): number {
  return a.header.line - b.header.line || Number(isSplit(b)) - Number(isSplit(a)) || fit(b) - fit(a);
}

/** The first row that is as wide as most are. None if the delimiter only turns up in a few cells of one column. */
function tableIn(all: Candidate[], delimiter: string): Candidate | undefined {
  const candidates = all.filter((candidate) => candidate.delimiter === delimiter);
  const [top] = candidates;
  if (top === undefined) return undefined;
  const records = [top.header, ...top.below];
  const usualWidth = median(records.map(({ width }) => width));
  const table = candidates.find(({ header }) => header.width >= Math.max(usualWidth, 2));
  return table === top || median(records.map(({ cells }) => cells.length)) > 1 ? table : undefined;
}

function median(numbers: number[]): number {
  return numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length / 2)] ?? 0;
}

function doubtAbout(candidate: Candidate, isNameAbove: boolean): string | undefined {
  const { header, above, below, named } = candidate;
  const [first] = above;
  if (first !== undefined && (isNameAbove || !hasTitleAbove(candidate))) {
    return `Either this is the header and what is above it is a title, or the header is on line ${first.line}.`;
  }
  if (named > 0) return undefined;
  const value = header.cells.find((cell) => NUMBER_OR_DATE.test(cell));
  if (value !== undefined) return `This should be the header, but ${quote(value)} looks like data. A header is needed.`;
  const [second, third] = below;
  if (isApart(header, second) && third !== undefined && !isApart(second, third)) {
    return "An empty row follows this one, so it could be the header or a title.";
  }
  return undefined;
}

function hasTitleAbove(candidate: Candidate): boolean {
  const { header, above, below, named } = candidate;
  if (named > 1) return true;
  if (isApart(above.at(-1), header) && !isApart(header, below[0])) return named > 0 || fit(candidate) === below.length;
  // A spreadsheet pads a title with empty cells. Without them it could be the header of one column that holds commas.
  const isTitle = ({ cells }: CsvRecord) => cells.filter(Boolean).length === 1 && (named > 0 || cells.length > 1);
  return header.width > 1 && above.every(isTitle);
}

function isApart(upper: CsvRecord | undefined, lower: CsvRecord | undefined): boolean {
  return upper !== undefined && lower !== undefined && lower.line > upper.lastLine + 1;
}
