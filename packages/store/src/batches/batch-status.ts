import type { FailureWatch } from "@drover/core";
import type { Forecast } from "@drover/spec";
import { sql } from "kysely";
import type { Charge } from "../budgets/budgets.ts";
import type { Db } from "../tables.ts";

/** Pauses a running batch. The first cause stands. */
export async function pauseBatch(db: Db, id: string): Promise<void> {
  await updateRunning(db, id).set({ status: "Paused", pause_cause: "request" }).execute();
}

export interface ReviewOutcome {
  pauseCause?: "sample" | "failures";
  watch?: FailureWatch;
  forecast?: Forecast;
}

/** Every worker reviews. One that is late must not undo a resume or a redrive, so it names the turn that it saw. */
export async function saveReview(db: Db, id: string, turn: number, outcome: ReviewOutcome): Promise<void> {
  const { pauseCause, watch, forecast } = outcome;
  await updateRunning(db, id)
    .set({
      ...(pauseCause && { status: "Paused", pause_cause: pauseCause }),
      ...(watch && { failure_watch: JSON.stringify(watch) }),
      ...(forecast && { forecast: JSON.stringify(forecast) }),
    })
    .where("turn", "=", turn)
    .execute();
}

/**
 * Pauses a batch at its cap, unless the cap has been raised since the call was refused. The lock on the budget orders
 * this against a resume, which sets the budget first.
 */
export async function pauseAtCap(db: Db, id: string, refused: Charge): Promise<void> {
  const isAtCap = sql<boolean>`(
    select
      spent_cost_usd + margin_cost_usd + ${refused.costUsd}::float8::numeric > max_cost_usd
      or spent_tokens + margin_tokens + ${refused.tokens} > max_tokens
    from budgets where id = ${id} for share
  )`;
  await updateRunning(db, id).set({ status: "Paused", pause_cause: "budget" }).where(isAtCap).execute();
}

/** A sample that has had its pause is over. */
export async function resumeBatch(db: Db, id: string): Promise<void> {
  await sql`
    update batches set
      status = 'Running', pause_cause = null, turn = turn + 1, sample = case when pause_cause <> 'sample' then sample end
    where id = ${id} and status = 'Paused'
  `.execute(db);
}

/**
 * Has a redriven batch judged afresh. False if it is cancelled. Its row stays locked, so a cancel that comes later
 * finds the redriven runs.
 */
export async function reopenBatch(db: Db, id: string): Promise<boolean> {
  const { numUpdatedRows } = await db
    .updateTable("batches")
    .set({ failure_watch: null, turn: sql`turn + 1` })
    .where("id", "=", id)
    .where("status", "<>", "Cancelled")
    .executeTakeFirstOrThrow();
  return numUpdatedRows === 1n;
}

function updateRunning(db: Db, id: string) {
  return db.updateTable("batches").where("id", "=", id).where("status", "=", "Running");
}
