import type { Usage } from "@drover/core";
import { sql } from "kysely";
import type { Db } from "../tables.ts";
import { fromEpochMs, toEpochMs, unnest } from "../unnest.ts";
import type { NewAttempt } from "./commit.ts";

/** An attempt whose row was refused. Its result is void, but what it spent is spent. */
export interface AbandonedAttempt {
  taskId: string;
  seq: number;
  step: number;
  finishedAt: number;
  usage: Usage;
}

export async function recordAbandoned(db: Db, late: readonly { runId: string; attempt: NewAttempt }[]): Promise<void> {
  const given = unnest("given", late, {
    run_id: ["uuid", ({ runId }) => runId],
    writer: ["text", ({ attempt }) => attempt.writer],
    task_id: ["text", ({ attempt }) => attempt.task.id],
    seq: ["integer", ({ attempt }) => attempt.seq],
    step: ["integer", ({ attempt }) => attempt.step],
    finished_ms: ["float8", ({ attempt }) => attempt.finishedAt],
    cost_usd: ["float8", ({ attempt }) => attempt.usage.costUsd],
    prompt_tokens: ["integer", ({ attempt }) => attempt.usage.promptTokens],
    completion_tokens: ["integer", ({ attempt }) => attempt.usage.completionTokens],
  });
  await sql`
    insert into abandoned_attempts (
      run_id, writer, task_id, seq, step, finished_at, cost_usd, prompt_tokens, completion_tokens
    )
    select run_id, writer, task_id, seq, step, ${fromEpochMs("finished_ms")}, cost_usd, prompt_tokens, completion_tokens
    from ${given}
    on conflict do nothing
  `.execute(db);
}

export async function readAbandoned(db: Db, runId: string): Promise<AbandonedAttempt[]> {
  const rows = await db
    .selectFrom("abandoned_attempts")
    .select(["task_id", "seq", "step", "prompt_tokens", "completion_tokens", "cost_usd"])
    .select(toEpochMs("finished_at").as("finished_ms"))
    .where("run_id", "=", runId)
    .execute();
  return rows.map((row) => ({
    taskId: row.task_id,
    seq: row.seq,
    step: row.step,
    finishedAt: row.finished_ms,
    usage: { promptTokens: row.prompt_tokens, completionTokens: row.completion_tokens, costUsd: row.cost_usd },
  }));
}
