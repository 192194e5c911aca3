import type { BatchItem, JsonObject } from "@drover/spec";

export const MAX_COLUMNS = 1000;

/** A column of the items as it was headed, and where each run keeps its cell. */
export type Column = { header: string } & ({ in: "id" } | { in: "input" } | { in: "state"; key: string });

/** What a batch remembers of its items' shape, to write them out again and to read corrections in the same way. */
export type Sheet = { columns: Column[]; inputTemplate?: string; sharedState?: JsonObject };

/** The form in which names that differ only as people type them are equal. */
export function fold(name: string): string {
  return name.trim().normalize().toLowerCase();
}

/** Gathers the columns of items that need not all have the same ones, in the order of first sight. */
export class ColumnList {
  readonly #columns = new Map<string, Column>();

  add(column: Column): void {
    const place = column.in === "state" ? `state.${column.key}` : column.in;
    if (this.#columns.size < MAX_COLUMNS && !this.#columns.has(place)) this.#columns.set(place, column);
  }

  addState(keys: readonly string[]): void {
    for (const key of keys) this.add({ header: key, in: "state", key });
  }

  toArray(): Column[] {
    return [...this.#columns.values()];
  }
}

/** For items that came in a JSON body, and so have no header. */
export function sheetOfItems(items: readonly BatchItem[]): Sheet {
  const columns = new ColumnList();
  if (items.some(({ id }) => id !== undefined)) columns.add({ header: "id", in: "id" });
  columns.add({ header: "input", in: "input" });
  for (const { state } of items) columns.addState(Object.keys(state));
  return { columns: columns.toArray() };
}
