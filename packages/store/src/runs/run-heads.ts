import type { RunStatus } from "@drover/spec";
import { sql } from "kysely";
import type { Db } from "../tables.ts";

/** What the engine needs of a run in order to move it. */
export interface RunHead {
  id: string;
  /** As stored. */
  status: RunStatus;
  generation: number;
  admissions: number;
  planHash: string;
}

export const HEAD_COLUMNS = ["id", "status", "generation", "admissions", "plan_hash as planHash"] as const;

export async function readHeads(db: Db, ids: readonly string[]): Promise<(RunHead | undefined)[]> {
  const rows = await db
    .selectFrom("runs")
    .select(HEAD_COLUMNS)
    .where("id", "=", sql<string>`any(${ids}::uuid[])`)
    .execute();
  const heads = new Map(rows.map((head) => [head.id, head]));
  return ids.map((id) => heads.get(id));
}

/** Every admitted run. The admission window bounds their number. */
export function readAdmitted(db: Db): Promise<RunHead[]> {
  return db.selectFrom("runs").select(HEAD_COLUMNS).where("status", "=", sql.lit("Running")).execute();
}
