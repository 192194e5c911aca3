import { sql } from "kysely";
import type { Db } from "../tables.ts";
import { unnest } from "../unnest.ts";

export interface AttemptKey {
  runId: string;
  taskId: string;
  seq: number;
}

export const KEY_COLUMNS = {
  run_id: ["uuid", (key: AttemptKey) => key.runId],
  task_id: ["text", (key: AttemptKey) => key.taskId],
  seq: ["integer", (key: AttemptKey) => key.seq],
} as const;

/** `void`: the run has ended or been redriven. `recorded`: the job's row is there. `due`: the work is still to do. */
export type Standing = "void" | "recorded" | "due";

export async function checkJobs(db: Db, jobs: readonly (AttemptKey & { generation: number })[]): Promise<Standing[]> {
  const given = unnest("job", jobs, { ...KEY_COLUMNS, generation: ["integer", (job) => job.generation] });
  // Scalar subqueries, because a join would let the planner scan a whole table that it believes to be small.
  const { rows } = await sql<{ standings: Standing[] }>`
    select json_agg(case
      when (select generation from runs where id = job.run_id and ended_at is null) is distinct from job.generation
        then 'void'
      when (select true from attempts where (run_id, task_id, seq) = (job.run_id, job.task_id, job.seq))
        then 'recorded'
      else 'due'
    end order by place) as standings
    from ${given}
  `.execute(db);
  return rows.flatMap(({ standings }) => standings);
}
