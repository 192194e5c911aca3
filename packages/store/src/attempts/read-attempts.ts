import { sql } from "kysely";
import type { Db } from "../tables.ts";
import { byPlace, unnest } from "../unnest.ts";
import { ATTEMPT_COLUMNS, toAttempt, type AttemptRow, type StoredAttempt } from "./attempt-row.ts";
import { KEY_COLUMNS, type AttemptKey } from "./check-jobs.ts";

// `offset 0` keeps each lateral subquery an index lookup of its own.

export async function readAttempts(db: Db, keys: readonly AttemptKey[]): Promise<(StoredAttempt | undefined)[]> {
  const { rows } = await sql<AttemptRow & { place: number }>`
    select place, ${ATTEMPT_COLUMNS}
    from ${unnest("wanted", keys, KEY_COLUMNS)}, lateral (
      select * from attempts where (run_id, task_id, seq) = (wanted.run_id, wanted.task_id, wanted.seq) offset 0
    ) as attempts
  `.execute(db);
  return byPlace(keys.length, rows).map(([row]) => row && toAttempt(row));
}

/** All the rows of each run, from one snapshot, parents before children. */
export async function readHistories(db: Db, runIds: readonly string[]): Promise<StoredAttempt[][]> {
  const { rows } = await sql<AttemptRow & { place: number }>`
    select place, ${ATTEMPT_COLUMNS}
    from ${unnest("wanted", runIds, { run_id: ["uuid", (id) => id] })}, lateral (
      select * from attempts where run_id = wanted.run_id offset 0
    ) as attempts
    order by depth, node, task_id, seq
  `.execute(db);
  return byPlace(runIds.length, rows).map((history) => history.map(toAttempt));
}

export interface AncestryRequest {
  runId: string;
  taskIds: readonly string[];
  /** The climb goes no further up from a task of this depth or less. */
  floor: number;
}

/** The final rows of some finished tasks and of their nearer ancestors. */
export async function readAncestries(db: Db, requests: readonly AncestryRequest[]): Promise<StoredAttempt[][]> {
  const given = unnest("wanted", requests, {
    run_id: ["uuid", ({ runId }) => runId],
    task_ids: ["text", ({ taskIds }) => taskIds.join(",")],
    floor: ["integer", ({ floor }) => floor],
  });
  const finalRow = sql`lateral (
    select * from attempts where run_id = line.run_id and task_id = line.task_id order by seq desc limit 1
  ) as attempts`;
  const { rows } = await sql<AttemptRow & { place: number }>`
    with recursive line as (
      select place, run_id, floor, unnest(string_to_array(task_ids, ',')) collate "C" as task_id from ${given}
      union
      select place, line.run_id, floor, unnest(parents) from line, ${finalRow} where depth > floor
    )
    select place, ${ATTEMPT_COLUMNS} from line, ${finalRow}
  `.execute(db);
  return byPlace(requests.length, rows).map((ancestry) => ancestry.map(toAttempt));
}
