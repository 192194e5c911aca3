import type { Db } from "../tables.ts";

/** Puts a failed or cancelled run back in line. False if somebody else redrove this generation first. */
export async function redriveRun(db: Db, id: string, generation: number): Promise<boolean> {
  const { numUpdatedRows } = await db
    .updateTable("runs")
    .set({ status: "Pending", generation: generation + 1, error: null, ended_at: null, wake_at: null })
    .where("id", "=", id)
    .where("generation", "=", generation)
    .where("status", "in", ["Failed", "Cancelled"])
    .executeTakeFirstOrThrow();
  return numUpdatedRows === 1n;
}
