import { sql } from "kysely";
import type { Db } from "../tables.ts";

/** False if there is no such run, or it has ended. */
export async function cancelRun(db: Db, id: string): Promise<boolean> {
  const { numUpdatedRows } = await db
    .updateTable("runs")
    .set({ status: "Cancelled", ended_at: sql`now()` })
    .where("id", "=", id)
    .where("ended_at", "is", null)
    .executeTakeFirstOrThrow();
  return numUpdatedRows === 1n;
}
