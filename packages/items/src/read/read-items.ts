import { DroverError, quote, settingOf, type JsonObject, type Limits } from "@drover/spec";
import { ColumnList, type Sheet } from "../sheet.ts";
import { BadRow, refusal } from "./bad-row.ts";
import { blocksOf } from "./blocks.ts";
import { csvRows } from "./csv-rows.ts";
import { InputTemplate } from "./input-template.ts";
import { jsonlRows } from "./jsonl-rows.ts";
import type { Layout, Wanted } from "./layout.ts";
import type { Needs } from "./needs.ts";
import { spell, type ItemFormat, type ItemOptions } from "./options.ts";
import type { Row } from "./row.ts";
import { SeenIds } from "./seen-ids.ts";
import { toItem, type Item, type ItemRules } from "./to-item.ts";

export interface ItemSource {
  format: ItemFormat;
  bytes: AsyncIterable<Uint8Array>;
  options: ItemOptions;
}

export interface Purpose {
  needs: Needs;
  limits: Limits;
  sharedState?: JsonObject;
  /** The sheet of the batch whose items these replace. */
  corrects?: Sheet;
}

const MAX_REPORTED = 5;

/**
 * Hands over a file's items as its bytes arrive. The first bad row ends the reading: the refusal names it and those
 * near it, without waiting for more of the file, and the caller must then drop what it was options.
 */
export async function readItems(
  { format, bytes, options }: ItemSource,
  { needs, limits, sharedState, corrects }: Purpose,
  take: (items: Item[]) => Promise<void>,
): Promise<{ total: number; sheet: Sheet }> {
  if (options.inputColumn !== undefined && options.inputTemplate !== undefined) {
    throw new DroverError("InvalidRequest", `Give ${spell("input_column")} or ${spell("input_template")}, not both.`);
  }
  const { idColumn, inputColumn, inputTemplate } = options;
  const template = inputTemplate === undefined ? undefined : new InputTemplate(inputTemplate);
  const wanted: Wanted = { ...needs, idColumn, inputColumn, templateColumns: template?.columns };
  const blocks = blocksOf(bytes, limits);
  const pages =
    format === "csv" ? csvRows(blocks, wanted, { options, limits, corrects }) : jsonlRows(blocks, wanted, limits);

  const register = new Register({ template, sharedState, limits });
  for await (const rows of pages) {
    const read = rows.map((row) => (row instanceof BadRow ? row : register.enter(row)));
    const [bad, ...others] = read.filter((item) => item instanceof BadRow);
    if (bad) throw refusal(bad, ...others.slice(0, MAX_REPORTED - 1));
    await take(read.filter((item): item is Item => !(item instanceof BadRow)));
  }
  if (register.total === 0) {
    const fix = format === "csv" ? "It needs a header and at least one row below it." : "It needs at least one line.";
    throw new DroverError("InvalidRequest", `The file has no items. ${fix}`);
  }
  return { total: register.total, sheet: { columns: register.columns.toArray(), inputTemplate, sharedState } };
}

/** The checks that look across rows. */
class Register {
  readonly columns = new ColumnList();
  total = 0;
  readonly #rules: ItemRules;
  readonly #ids = new SeenIds();
  #first: Row | undefined;
  #lastLayout: Layout | undefined;

  constructor(rules: ItemRules) {
    this.#rules = rules;
  }

  enter(row: Row): Item | BadRow {
    const { line, layout } = row;
    const { limits } = this.#rules;
    if (++this.total > limits.maxBatchItems) {
      const cause = `There are more items than ${settingOf(limits, "maxBatchItems")}.`;
      throw refusal(new BadRow(line, `${cause} Split the batch, or raise the limit.`, "LimitExceeded"));
    }
    this.#first ??= row;
    if ((layout.input === undefined) !== (this.#first.layout.input === undefined)) {
      const cause = `Of this line and line ${this.#first.line}, only one has an "input".`;
      return new BadRow(line, `${cause} Give every line one, or none.`);
    }
    if (layout !== this.#lastLayout) for (const column of layout.columns) this.columns.add(column);
    this.#lastLayout = layout;
    if (row.state) this.columns.addState(Object.keys(row.state));

    const item = toItem(row, this.#rules);
    if (item instanceof BadRow || item.id === undefined) return item;
    const firstLine = this.#ids.add(item.id, line);
    if (firstLine === undefined) return item;
    return new BadRow(line, `The id ${quote(item.id)} is also on line ${firstLine}. Give each item its own id.`);
  }
}
