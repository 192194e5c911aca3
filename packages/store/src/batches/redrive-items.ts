import { sql } from "kysely";
import { REDRIVEN } from "../runs/redrive-run.ts";
import type { Db, JsonText } from "../tables.ts";
import { unnest } from "../unnest.ts";
import { failedIn } from "./failures.ts";

/** Puts these failed items back in line, to go on from their failed steps, and counts them. */
export async function redriveItems(db: Db, batchId: string, indexes: readonly number[]): Promise<number> {
  const { numUpdatedRows } = await db
    .updateTable("runs")
    .set(REDRIVEN)
    .where(failedIn(batchId))
    .where("item_index", "=", sql<number>`any(${indexes}::integer[])`)
    .where("error_code", "<>", "IterationLimitReached")
    .executeTakeFirstOrThrow();
  return Number(numUpdatedRows);
}

/** What is left out is taken from the failed run. */
export interface Replacement {
  index: number;
  runId: string;
  input?: JsonText;
  state?: JsonText;
}

/** Gives these failed items new runs, and counts them. The failed runs stay as they ended, outside the results. */
export async function replaceItems(
  db: Db,
  batchId: string,
  replacements: readonly Replacement[],
  plan: { planHash: string; workflowVersion: string | undefined } | undefined,
): Promise<number> {
  const given = unnest("given", replacements, {
    index: ["integer", ({ index }) => index],
    run_id: ["uuid", ({ runId }) => runId],
    new_input: ["text", ({ input }) => input],
    new_state: ["text", ({ state }) => state],
  });
  const { numAffectedRows } = await sql`
    with replaced as (
      update runs set replaced_at = now()
      where ${failedIn(batchId)} and item_index = any(${replacements.map(({ index }) => index)}::integer[])
      returning *
    )
    insert into runs (id, key_id, lane, batch_id, item_index, item_id, status, plan_hash, workflow_version, input, state)
    select
      run_id, key_id, lane, batch_id, item_index, item_id, 'Pending',
      ${plan ? sql`${plan.planHash}, ${plan.workflowVersion ?? null}` : sql`plan_hash, workflow_version`},
      coalesce(new_input, input), coalesce(new_state, state)
    from replaced join ${given} on index = item_index
  `.execute(db);
  return Number(numAffectedRows);
}
