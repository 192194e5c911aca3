import type { Grant } from "@drover/core";
import { sql } from "kysely";
import { HEAD_COLUMNS, type RunHead } from "../runs/run-heads.ts";
import type { Db } from "../tables.ts";
import { unnest } from "../unnest.ts";

/** Marks each lane's oldest waiting runs as admitted. Workers that admit at the same moment get different runs. */
export async function admitRuns(db: Db, grants: readonly Grant[]): Promise<RunHead[]> {
  const given = unnest("granted", grants, {
    lane: ["uuid", ({ lane }) => lane],
    runs: ["integer", ({ runs }) => runs],
  });
  // Written as a range on `lane`, so that only the index of pending runs can supply the order. With `=` the planner
  // may walk the primary key instead, through every run that ever ended.
  const oldest = sql<string>`any(array(
    select id from ${given}, lateral (
      select id from runs where lane >= granted.lane and lane <= granted.lane and status = 'Pending'
      order by lane, id limit granted.runs for no key update skip locked
    ) as oldest
  ))`;
  const admitted = await db
    .updateTable("runs")
    .set({ status: "Running", admissions: sql`admissions + 1` })
    .where("id", "=", oldest)
    .returning(HEAD_COLUMNS)
    .execute();
  return admitted.toSorted((a, b) => (a.id < b.id ? -1 : 1));
}
