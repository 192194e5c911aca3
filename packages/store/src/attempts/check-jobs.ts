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

export interface Standing {
  /**
   * `void`: the run has ended or been redriven, or its batch is cancelled. `recorded`: the job's row is there.
   * `held`: its batch is paused. `due`: the work is to be done now.
   */
  kind: "void" | "recorded" | "held" | "due";
  lane: string;
  isBatch: boolean;
  /** Whether the batch, or else the run, has a budget under its id. */
  hasBudget: boolean;
}

export async function checkJobs(db: Db, jobs: readonly (AttemptKey & { generation: number })[]): Promise<Standing[]> {
  const given = unnest("job", jobs, { ...KEY_COLUMNS, generation: ["integer", (job) => job.generation] });
  // Subqueries, because a join would let the planner scan a whole table that it believes to be small.
  const { rows } = await sql<Standing>`
    select
      case
        when run.generation is distinct from job.generation or batch_status = 'Cancelled' then 'void'
        when (select true from attempts where (run_id, task_id, seq) = (job.run_id, job.task_id, job.seq)) then 'recorded'
        when batch_status = 'Paused' then 'held'
        else 'due'
      end as kind,
      lane,
      batch_id is not null as "isBatch",
      (select true from budgets where id = coalesce(batch_id, job.run_id)) is not null as "hasBudget"
    from ${given} left join lateral (
      select generation, lane, batch_id, (select status from batches where id = batch_id) as batch_status
      from runs where id = job.run_id and ended_at is null offset 0
    ) as run on true
    order by place
  `.execute(db);
  return rows;
}
