import { quote, quoteAll } from "@drover/spec";
import { fold, MAX_COLUMNS, type Column } from "../sheet.ts";
import { BadRow } from "./bad-row.ts";
import type { Needs } from "./needs.ts";
import { spell } from "./options.ts";

/** The columns that are asked for, by the workflow and by the options. */
export interface Wanted extends Needs {
  idColumn: string | undefined;
  inputColumn: string | undefined;
  /** Undefined without an input template. */
  templateColumns: readonly string[] | undefined;
}

type Binding = [key: string, place: number];

/** What each cell under a header becomes. Cells are counted by their place in the row. */
export interface Layout {
  id: number | undefined;
  input: number | undefined;
  state: Binding[];
  template: Binding[];
  columns: Column[];
}

const MAX_LISTED = 20;

export function namesIn({ idColumn, inputColumn, stateKeys, templateColumns = [] }: Wanted): Set<string> {
  return new Set([idColumn ?? "id", inputColumn ?? "input", ...stateKeys, ...templateColumns].map(fold));
}

/** `ignored` holds the places of columns that are no part of an item. */
export function layOut(
  line: number,
  headers: string[],
  wanted: Wanted,
  ignored?: ReadonlySet<number>,
): Layout | BadRow {
  if (headers.length > MAX_COLUMNS) {
    return new BadRow(line, `There are more than ${MAX_COLUMNS} columns. Leave some out.`, "LimitExceeded");
  }
  const names = headers.map((header, place) => header.trim() || `column_${place + 1}`);
  const folded = names.map(fold);
  const twins = [names.find((name, place) => names.indexOf(name) < place)];

  function find(name: string): number | undefined {
    if (names.includes(name)) return names.indexOf(name);
    const [first, last] = [folded.indexOf(fold(name)), folded.lastIndexOf(fold(name))];
    if (first !== last) twins.push(name);
    return first === -1 ? undefined : first;
  }
  const bind = (keys: Iterable<string>) =>
    [...keys].flatMap((key): Binding[] => {
      const place = find(key);
      return place === undefined ? [] : [[key, place]];
    });

  const id = find(wanted.idColumn ?? "id");
  const input = wanted.templateColumns ? undefined : find(wanted.inputColumn ?? "input");
  const read = bind(wanted.stateKeys);
  const template = bind(wanted.templateColumns ?? []);

  const twin = twins.find((name) => name !== undefined);
  if (twin !== undefined) return new BadRow(line, `Two columns are called ${quote(twin)}. Rename one of them.`);
  const missing = missingColumn(wanted, id, input);
  if (missing !== undefined) return new BadRow(line, `${missing} The columns are ${listed(headers)}.`);

  const state: Binding[] = [];
  const columns: Column[] = [];
  for (const [place, name] of names.entries()) {
    if (ignored?.has(place)) continue;
    const header = headers[place] ?? "";
    const keys = read.filter((binding) => binding[1] === place).map(([key]) => key);
    // An agent is shown the state, so an input that was also in it would be paid for twice.
    if (keys.length === 0 && place !== id && place !== input) keys.push(name);
    state.push(...keys.map((key): Binding => [key, place]));
    if (place === id) columns.push({ header, in: "id" });
    else columns.push(place === input ? { header, in: "input" } : { header, in: "state", key: keys[0] ?? name });
  }
  return { id, input, state, template, columns };
}

function missingColumn(wanted: Wanted, id: number | undefined, input: number | undefined): string | undefined {
  const { idColumn, inputColumn, templateColumns, readsInput } = wanted;
  if (idColumn !== undefined && id === undefined) return `There is no column ${quote(idColumn)} for the id.`;
  if (input !== undefined || templateColumns !== undefined) return undefined;
  if (inputColumn !== undefined) return `There is no column ${quote(inputColumn)} for the input.`;
  if (!readsInput) return undefined;
  const fix = `Name the column in ${spell("input_column")}, or make the input from several with ${spell("input_template")}.`;
  return `The workflow reads "input", and there is no such column. ${fix}`;
}

function listed(headers: string[]): string {
  return quoteAll(headers.slice(0, MAX_LISTED)) + (headers.length > MAX_LISTED ? " and more" : "");
}
