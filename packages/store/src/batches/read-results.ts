import type { RunStatus } from "@drover/spec";
import { sql } from "kysely";
import { SHOWN_STATUS } from "../runs/read-runs.ts";
import type { Db, JsonText } from "../tables.ts";

const PAGE_ITEMS = 1000;
const PAGE_BYTES = 4 * 1024 * 1024;

export interface ItemResult {
  index: number;
  itemId: string | null;
  runId: string;
  status: RunStatus;
  output: JsonText | null;
  error: JsonText | null;
}

/** The items from index `from` on, in input order: at least one if any is left, and no more than fit a page. */
export function readResults(db: Db, batchId: string, from: number): Promise<ItemResult[]> {
  return readPage(db, batchId, from, ["output"]);
}

/** The same, with what each item was given. */
export function readResultsWithItems(db: Db, batchId: string, from: number) {
  return readPage<ItemResult & { input: JsonText; state: JsonText }>(db, batchId, from, ["output", "input", "state"]);
}

async function readPage<Row>(db: Db, batchId: string, from: number, large: string[]): Promise<Row[]> {
  const values = sql.join(large.map((column) => sql.ref(column)));
  const bytes = sql.join(
    large.map((column) => sql`coalesce(octet_length(${sql.ref(column)}), 0)`),
    sql` + `,
  );
  const { rows } = await sql<Row>`
    select index, "itemId", "runId", status, ${values}, error from (
      select
        item_index as index, item_id as "itemId", id as "runId", ${SHOWN_STATUS} as status, ${values}, error,
        sum(${bytes}) over (order by item_index rows between unbounded preceding and 1 preceding) as bytes
      from runs
      where batch_id = ${batchId} and replaced_at is null and item_index >= ${from} and item_index < ${from + PAGE_ITEMS}
    ) as page
    where coalesce(bytes, 0) < ${PAGE_BYTES} order by index
  `.execute(db);
  return rows;
}
