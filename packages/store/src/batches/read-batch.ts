import { FLEET_CAPACITY } from "../lanes/workers.ts";
import type { Db, JsonText } from "../tables.ts";

export function readBatch(db: Db, id: string) {
  return db
    .selectFrom("batches")
    .innerJoin("plans", "plans.hash", "batches.plan_hash")
    .select(["id", "total", "created_at as createdAt", "workflow_name as workflowName", "simulated"])
    .select(["plan_hash as planHash", "status", "pause_cause as pauseCause", "forecast"])
    .select(["priority", "max_running as maxRunning", "sample", FLEET_CAPACITY.as("capacity")])
    .where("id", "=", id)
    .executeTakeFirst();
}

/** Apart from the rest of the row, which is read far more often and is far smaller. */
export async function readColumns(db: Db, id: string): Promise<JsonText | undefined> {
  const row = await db.selectFrom("batches").select("columns").where("id", "=", id).executeTakeFirst();
  return row?.columns ?? undefined;
}

export function findBatchByKey(db: Db, keyId: string, idempotencyKey: string) {
  return db
    .selectFrom("batches")
    .select(["id", "total", "request_hash as requestHash"])
    .where("key_id", "=", keyId)
    .where("idempotency_key", "=", idempotencyKey)
    .executeTakeFirst();
}
