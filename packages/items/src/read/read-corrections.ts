import { DroverError, parseStored, quoteAll, type Correction, type JsonObject, type Limits } from "@drover/spec";
import type { Sheet } from "../sheet.ts";
import { BadRow, refusal } from "./bad-row.ts";
import type { Needs } from "./needs.ts";
import { spell, type ItemOptions } from "./options.ts";
import { readItems, type ItemSource } from "./read-items.ts";

/**
 * Reads items that are to replace failed ones, in the way that the batch's own were read unless an option says
 * otherwise. A row with no state leaves the item's as it was, and one with any replaces it whole.
 */
export async function readCorrections(
  source: ItemSource,
  { sheet, needs, limits }: { sheet: Sheet; needs: Needs; limits: Limits },
  take: (corrections: Correction[]) => Promise<void>,
): Promise<void> {
  const { sharedState } = sheet;
  const stateColumns = sheet.columns.filter((column) => column.in === "state");
  const stateKeys = new Set([...needs.stateKeys, ...stateColumns.map(({ key }) => key)]);
  const noState = JSON.stringify(sharedState ?? {});
  let hasState = false;

  const { sheet: read } = await readItems(
    { ...source, options: withDefaultsFrom(sheet, source.options) },
    { needs: { ...needs, stateKeys }, limits, sharedState, corrects: sheet },
    (items) =>
      take(
        items.map(({ line, id, input, state }) => {
          if (id === undefined) throw refusal(new BadRow(line, NO_ID));
          hasState ||= state !== noState;
          return { id, input, state: state === noState ? undefined : parseStored<JsonObject>(state) };
        }),
      ),
  );

  const given = new Set(read.columns.flatMap((column) => (column.in === "state" ? [column.key] : [])));
  const lost = stateColumns.filter(({ key }) => !given.has(key)).map(({ header }) => header);
  if (source.format === "csv" && hasState && lost.length > 0) {
    const message = `A corrected row replaces the whole item, and the file lacks these columns: ${quoteAll(lost)}. Add them.`;
    throw new DroverError("InvalidRequest", message);
  }
}

const NO_ID = `A corrected item needs the id that it has in the results. Add an "id" column, or set ${spell("id_column")}.`;

function withDefaultsFrom({ columns, inputTemplate }: Sheet, given: ItemOptions): ItemOptions {
  const headerOf = (part: "id" | "input") => columns.find((column) => column.in === part)?.header;
  const namesInput = (given.inputColumn ?? given.inputTemplate) !== undefined;
  const input = namesInput ? {} : { inputColumn: headerOf("input"), inputTemplate };
  return { ...given, ...input, idColumn: given.idColumn ?? headerOf("id") };
}
