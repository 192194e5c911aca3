import { isStorableText, quote, settingOf, type Json, type JsonObject, type Limits } from "@drover/spec";
import { BadRow } from "./bad-row.ts";
import type { InputTemplate } from "./input-template.ts";
import type { Layout } from "./layout.ts";
import type { Row } from "./row.ts";

export interface Item {
  line: number;
  id?: string;
  input: string;
  /** JSON text. */
  state: string;
}

export interface ItemRules {
  template: InputTemplate | undefined;
  /** The batch's `initial_state`, over which each row's own is laid. */
  sharedState: JsonObject | undefined;
  limits: Limits;
}

const MAX_ID_CHARS = 512;

export function toItem(row: Row, { template, sharedState, limits }: ItemRules): Item | BadRow {
  const { line, layout } = row;
  const id = layout.id === undefined ? undefined : idOf(line, row.cells[layout.id]);
  if (id instanceof BadRow) return id;
  const state = { ...sharedState, ...pick(row, layout.state), ...row.state };
  const input = inputOf(row, state, template);
  if (input instanceof BadRow) return input;

  const item = { line, id, input, state: JSON.stringify(state) };
  for (const part of ["input", "state"] as const) {
    const bytes = Buffer.byteLength(item[part]);
    if (bytes <= limits.maxValueBytes) continue;
    const cause = `The ${part} is ${bytes} bytes, more than ${settingOf(limits, "maxValueBytes")}.`;
    return new BadRow(line, `${cause} Shorten it, or raise the limit.`, "LimitExceeded");
  }
  return item;
}

/** Unlike assignment, this keeps a column named `__proto__` as data. */
function pick({ cells }: Row, bindings: Layout["state"]): JsonObject {
  const entries: [string, Json][] = [];
  for (const [key, place] of bindings) {
    const cell = cells[place];
    if (cell !== undefined) entries.push([key, cell]);
  }
  return Object.fromEntries(entries);
}

function idOf(line: number, cell: Json | undefined): string | BadRow {
  if (typeof cell === "number") return String(cell);
  if (typeof cell === "object" && cell !== null) return new BadRow(line, "The id must be text or a number.");
  const id = String(cell ?? "");
  if (!/\S/.test(id)) return new BadRow(line, "The id is empty. Give the row one, or remove the row if it is no item.");
  if (id.length > MAX_ID_CHARS)
    return new BadRow(line, `The id is longer than ${MAX_ID_CHARS} characters. Shorten it.`);
  return isStorableText(id) ? id : new BadRow(line, `The id ${quote(id)} holds U+0000 or a lone surrogate. Remove it.`);
}

function inputOf(row: Row, state: JsonObject, template: InputTemplate | undefined): string | BadRow {
  const { line, layout, cells } = row;
  if (template) return nonBlank(line, template.render(line, { ...state, ...pick(row, layout.template) }));
  return layout.input === undefined ? "" : nonBlank(line, cells[layout.input] ?? "");
}

function nonBlank(line: number, input: Json | BadRow): string | BadRow {
  if (input instanceof BadRow) return input;
  if (typeof input !== "string") return new BadRow(line, 'The input must be a string. Put other values in "state".');
  return /\S/.test(input) ? input : new BadRow(line, "The input is empty. Fill it in, or remove the row.");
}
