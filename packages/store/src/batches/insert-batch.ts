import type { BatchOptions } from "@drover/spec";
import { sql } from "kysely";
import { setBudget } from "../budgets/budgets.ts";
import type { Idempotency } from "../runs/insert-runs.ts";
import type { Db, JsonText } from "../tables.ts";
import { unnest } from "../unnest.ts";

export interface NewBatch extends BatchOptions {
  id: string;
  keyId: string;
  planHash: string;
  workflowVersion: string | undefined;
  total: number;
  columns?: JsonText;
  idempotency: Idempotency | undefined;
}

export interface NewItem {
  runId: string;
  id: string | undefined;
  input: JsonText;
  state: JsonText;
}

/** Stores a batch and all its runs, or nothing. False if its idempotency key is taken. */
export function insertBatch(
  db: Db,
  batch: NewBatch,
  pages: Iterable<readonly NewItem[]> | AsyncIterable<readonly NewItem[]>,
): Promise<boolean> {
  return db.transaction().execute(async (transaction) => {
    const inserted = await transaction
      .insertInto("batches")
      .values({
        id: batch.id,
        key_id: batch.keyId,
        plan_hash: batch.planHash,
        total: batch.total,
        columns: batch.columns,
        priority: batch.priority,
        max_running: batch.concurrency,
        sample: batch.sample,
        idempotency_key: batch.idempotency?.key,
        request_hash: batch.idempotency?.requestHash,
      })
      .onConflict((conflict) => conflict.doNothing())
      .returning("id")
      .executeTakeFirst();
    if (!inserted) return false;
    if (batch.budget) await setBudget(transaction, batch.id, batch.budget);

    let stored = 0;
    for await (const items of pages) {
      await insertItems(transaction, batch, items, stored);
      stored += items.length;
    }
    return true;
  });
}

async function insertItems(db: Db, batch: NewBatch, items: readonly NewItem[], firstIndex: number): Promise<void> {
  const given = unnest("item", items, {
    run_id: ["uuid", (item) => item.runId],
    item_id: ["text", (item) => item.id],
    input: ["text", (item) => item.input],
    state: ["text", (item) => item.state],
  });
  await sql`
    insert into runs (id, key_id, lane, batch_id, item_index, item_id, status, plan_hash, workflow_version, input, state)
    select
      run_id, ${batch.keyId}, ${batch.id}, ${batch.id}, ${firstIndex} + place, item_id, 'Pending', ${batch.planHash},
      ${batch.workflowVersion ?? null}, input, state
    from ${given}
  `.execute(db);
}
