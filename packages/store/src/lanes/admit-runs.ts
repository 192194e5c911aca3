import type { Grant } from "@drover/core";
import { sql } from "kysely";
import { HEAD_COLUMNS, type RunHead } from "../runs/run-heads.ts";
import type { Db } from "../tables.ts";
import { unnest } from "../unnest.ts";

/**
 * Marks each lane's oldest waiting runs as admitted. Workers that admit at the same moment get different runs. A grant
 * with the `turn` of its batch is void if another worker has admitted to that batch since the turn was read.
 */
export async function admitRuns(db: Db, grants: readonly (Grant & { turn?: number })[]): Promise<RunHead[]> {
  const given = unnest("granted", grants, {
    lane: ["uuid", ({ lane }) => lane],
    runs: ["integer", ({ runs }) => runs],
    turn: ["integer", ({ turn }) => turn],
  });
  const turns = sql<{ id: string }>`(
    update batches set turn = batches.turn + 1 from ${given} where id = lane and batches.turn = granted.turn returning id
  )`;
  // Written as a range on `lane`, so that only the index of pending runs can supply the order. With `=` the planner
  // may walk the primary key instead, through every run that ever ended.
  const oldest = sql<string>`any(array(
    select id from ${given}, lateral (
      select id from runs where lane >= granted.lane and lane <= granted.lane and status = 'Pending'
      order by lane, id limit granted.runs for no key update skip locked
    ) as oldest
    where turn is null or lane in (select id from turns)
  ))`;
  const admitted = await db
    .with("turns(id)", () => turns)
    .updateTable("runs")
    .set({ status: "Running", admissions: sql`admissions + 1` })
    .where("id", "=", oldest)
    .returning(HEAD_COLUMNS)
    .execute();
  return admitted.toSorted((a, b) => (a.id < b.id ? -1 : 1));
}
