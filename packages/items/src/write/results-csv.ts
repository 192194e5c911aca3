import { setImmediate as nextTurn } from "node:timers/promises";
import { parseReply, textOf } from "@drover/core";
import { isJsonObject, type BatchResult, type Json, type JsonObject } from "@drover/spec";
import { stringify } from "csv-stringify/sync";
import { defuse } from "../formulas.ts";
import { roundedNumberIn } from "../rounded-number.ts";
import type { Column } from "../sheet.ts";
import { Spool } from "../spool.ts";
import { headersOf } from "./headers.ts";

/** An item's result, with the item. */
export interface ResultRow extends Pick<BatchResult, "id" | "status" | "output" | "error"> {
  input: string;
  state: JsonObject;
}

/** A row before it is known which columns there will be. */
interface Draft {
  original: string[];
  /** The cell of each field, at the field's place. */
  fields: (string | null)[];
  rest: string;
  status: string;
  error: string;
}

const SLICE_ROWS = 200;
const MAX_FIELDS = 100;
const MAX_FIELD_NAME_CHARS = 200;

/** Without it, Excel reads the file in the system's legacy encoding. */
const BYTE_ORDER_MARK = "\uFEFF";

/** Space that a reader would trim, and what a spreadsheet in another locale would split at, exposing a formula. */
const NEEDS_QUOTES = /^\s|\s$|[;,\t\r\n]/;

/**
 * The header depends on every output, so the rows are spooled before the first is written. Reading them twice instead
 * would meet fields that have no column while the batch still runs.
 */
export async function* resultsAsCsv(
  pages: AsyncIterable<ResultRow[]>,
  columns: readonly Column[],
  delimiter: string,
): AsyncGenerator<string> {
  const toText = (rows: string[][]) =>
    stringify(
      rows.map((cells) => cells.map(defuse)),
      { delimiter, record_delimiter: "windows", quoted_match: NEEDS_QUOTES },
    );
  const places = new Map<string, number>();
  let hasRest = false;

  yield BYTE_ORDER_MARK;
  const spool = await Spool.open<Draft>();
  try {
    for await (const rows of inSlices(pages)) {
      const drafts = rows.map((row) => draftOf(row, columns, places));
      hasRest ||= drafts.some(({ rest }) => rest !== "");
      await spool.append(drafts);
      // A generator can only be stopped where it yields, and the reader may have left.
      yield "";
    }
    const names = [...places.keys()];
    const hasOutput = hasRest || names.length === 0;
    yield toText([headersOf(columns, names, hasOutput)]);
    for await (const drafts of inSlices(spool.pages())) {
      yield toText(
        drafts.map(({ original, fields, rest, status, error }) => {
          return [
            ...original,
            ...names.map((_, place) => fields[place] ?? ""),
            ...(hasOutput ? [rest] : []),
            status,
            error,
          ];
        }),
      );
    }
  } finally {
    await spool.close();
  }
}

/** Other requests get a turn after each slice. */
async function* inSlices<Row>(pages: AsyncIterable<Row[]>): AsyncGenerator<Row[]> {
  for await (const page of pages) {
    for (let start = 0; start === 0 || start < page.length; start += SLICE_ROWS) {
      await nextTurn();
      yield page.slice(start, start + SLICE_ROWS);
    }
  }
}

function draftOf(row: ResultRow, columns: readonly Column[], places: Map<string, number>): Draft {
  const { status, error, state } = row;
  const original = columns.map((column) => {
    if (column.in !== "state") return row[column.in];
    return Object.hasOwn(state, column.key) ? cellOf(state[column.key]) : "";
  });
  return {
    original,
    ...spread(row.output ?? "", places),
    status,
    error: error ? `${error.code}: ${error.message}` : "",
  };
}

/** Gives each field of an object a place while there are any. What gets none stays in `rest`, so nothing is lost. */
function spread(output: string, places: Map<string, number>): Pick<Draft, "fields" | "rest"> {
  const mayBeObject = /^\s*(```(json)?\s*)?\{/i.test(output) && roundedNumberIn(output) === undefined;
  const value = mayBeObject ? parseReply(output) : undefined;
  const entries = isJsonObject(value) ? Object.entries(value) : [];
  if (entries.length === 0) return { fields: [], rest: output };

  const fields: string[] = [];
  const unplaced: [string, Json][] = [];
  try {
    for (const [name, field] of entries) {
      const hasRoom = places.size < MAX_FIELDS && name.length <= MAX_FIELD_NAME_CHARS;
      if (hasRoom && !places.has(name)) places.set(name, places.size);
      const place = places.get(name);
      if (place === undefined) unplaced.push([name, field]);
      else fields[place] = cellOf(field);
    }
    return { fields, rest: unplaced.length === 0 ? "" : JSON.stringify(Object.fromEntries(unplaced)) };
  } catch (error) {
    // A reply can be nested more deeply than JSON.stringify can go.
    if (error instanceof RangeError) return { fields: [], rest: output };
    throw error;
  }
}

function cellOf(value: Json | undefined): string {
  return textOf(value ?? "");
}
