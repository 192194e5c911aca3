import { sql } from "kysely";
import type { Db } from "../tables.ts";

const PAGE_ITEMS = 5000;

/**
 * Once the batch is marked, none of its jobs runs. Its admitted runs are marked next, so that no late result completes
 * a run that has been shown as cancelled. The others are marked a page at a time afterwards.
 */
export async function cancelBatch(db: Db, id: string): Promise<void> {
  await db.updateTable("batches").set({ status: "Cancelled", pause_cause: null }).where("id", "=", id).execute();
  // By lane, so that the index of admitted runs is the only one that fits.
  await sql`update runs set status = 'Cancelled', ended_at = now() where status = 'Running' and lane = ${id}`.execute(
    db,
  );
}

/** Marks the next page of runs of this cancelled batch, or of any. False when there was none to do. */
export async function cancelNextPage(db: Db, id?: string): Promise<boolean> {
  const { rows } = await sql`
    with page as (
      update batches set cancelled_below = cancelled_below + ${PAGE_ITEMS} where id = (
        select id from batches
        where status = 'Cancelled' and cancelled_below < total and id = coalesce(${id ?? null}, id)
        limit 1 for update
      )
      returning id, cancelled_below
    ),
    marked as (
      update runs set status = 'Cancelled', ended_at = now()
      where batch_id = (select id from page) and ended_at is null
        and item_index >= (select cancelled_below - ${PAGE_ITEMS} from page)
        and item_index < (select cancelled_below from page)
    )
    select from page
  `.execute(db);
  return rows.length > 0;
}
