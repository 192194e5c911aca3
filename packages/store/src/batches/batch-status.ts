import type { FailureWatch } from "@drover/core";
import type { Forecast, PauseCause } from "@drover/spec";
import { sql } from "kysely";
import type { Db } from "../tables.ts";

/** Pauses a running batch. The first cause stands. */
export async function pauseBatch(db: Db, id: string, cause: PauseCause, forecast?: Forecast): Promise<void> {
  await db
    .updateTable("batches")
    .set({ status: "Paused", pause_cause: cause, ...(forecast && { forecast: JSON.stringify(forecast) }) })
    .where("id", "=", id)
    .where("status", "=", "Running")
    .execute();
}

/**
 * Pauses a batch at its cap, unless the cap has been raised since the call was refused. The lock on the budget orders
 * this against a resume, which sets the budget first.
 */
export async function pauseAtCap(db: Db, id: string, refused: { costUsd: number; tokens: number }): Promise<void> {
  await sql`
    update batches set status = 'Paused', pause_cause = 'budget'
    where id = ${id} and status = 'Running' and (
      select spent_cost_usd + ${refused.costUsd}::float8::numeric > max_cost_usd or spent_tokens + ${refused.tokens} > max_tokens
      from budgets where id = ${id} for share
    )
  `.execute(db);
}

/** Whoever resumes has seen the reason for the pause, so a finished sample or a run of failures does not repeat it. */
export async function resumeBatch(db: Db, id: string): Promise<void> {
  const tolerant: FailureWatch = { ended: 0, failed: 0, tolerated: true };
  await sql`
    update batches set
      status = 'Running',
      pause_cause = null,
      sample = case when pause_cause <> 'sample' then sample end,
      failure_watch = case when pause_cause = 'failures' then ${JSON.stringify(tolerant)}::json else failure_watch end
    where id = ${id} and status = 'Paused'
  `.execute(db);
}

export async function setFailureWatch(db: Db, id: string, watch: FailureWatch): Promise<void> {
  await db
    .updateTable("batches")
    .set({ failure_watch: JSON.stringify(watch) })
    .where("id", "=", id)
    .execute();
}
