import type { ErrorCode } from "@drover/spec";
import { sql } from "kysely";
import type { Db, JsonText } from "../tables.ts";

/** The failed runs that still stand for their items, along their index. */
export function failedIn(batchId: string) {
  return sql<boolean>`batch_id = ${batchId} and status = 'Failed' and replaced_at is null`;
}

export interface FailureGroup {
  code: ErrorCode;
  count: number;
  /** Of the first item in the group. */
  index: number;
  itemId: string | null;
  runId: string;
  error: JsonText;
}

/** The largest group first. */
export async function readFailureGroups(db: Db, batchId: string): Promise<FailureGroup[]> {
  const { rows } = await sql<FailureGroup>`
    select code, count, index, item_id as "itemId", id as "runId", error
    from (
      select error_code as code, count(*)::integer as count, min(item_index) as index
      from runs where ${failedIn(batchId)} group by error_code
    ) as groups, lateral (select * from runs where ${failedIn(batchId)} and item_index = index limit 1) as first
    order by count desc, index
  `.execute(db);
  return rows;
}

/** The place of each failed item, by its id or, where it has none, its position counted from 1. */
export async function readFailedPlaces(
  db: Db,
  batchId: string,
  code: string | undefined,
): Promise<Map<string, number>> {
  const { rows } = await sql<{ id: string; index: number }>`
    select coalesce(item_id, (item_index + 1)::text) as id, item_index as index
    from runs where ${failedIn(batchId)} and error_code = coalesce(${code ?? null}, error_code) order by item_index
  `.execute(db);
  return new Map(rows.map(({ id, index }) => [id, index]));
}
