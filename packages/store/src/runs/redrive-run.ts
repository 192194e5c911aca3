import { sql } from "kysely";
import type { Db } from "../tables.ts";

export const REDRIVEN = {
  status: "Pending",
  generation: sql<number>`generation + 1`,
  error: null,
  error_code: null,
  ended_at: null,
  wake_at: null,
} as const;

/** Puts a failed or cancelled run back in line. False if somebody else redrove or replaced it first. */
export async function redriveRun(db: Db, id: string, generation: number): Promise<boolean> {
  const { numUpdatedRows } = await db
    .updateTable("runs")
    .set(REDRIVEN)
    .where("id", "=", id)
    .where("generation", "=", generation)
    .where("status", "in", ["Failed", "Cancelled"])
    .where("replaced_at", "is", null)
    .executeTakeFirstOrThrow();
  return numUpdatedRows === 1n;
}
