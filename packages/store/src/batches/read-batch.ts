import { FLEET_CAPACITY } from "../lanes/workers.ts";
import type { Db } from "../tables.ts";

export function readBatch(db: Db, id: string) {
  return db
    .selectFrom("batches")
    .innerJoin("plans", "plans.hash", "batches.plan_hash")
    .select(["id", "total", "created_at as createdAt", "workflow_name as workflowName", "simulated"])
    .select(["plan_hash as planHash", "status", "pause_cause as pauseCause", "forecast", "columns"])
    .select(["priority", "max_running as maxRunning", "sample", FLEET_CAPACITY.as("capacity")])
    .where("id", "=", id)
    .executeTakeFirst();
}

export function findBatchByKey(db: Db, keyId: string, idempotencyKey: string) {
  return db
    .selectFrom("batches")
    .select(["id", "total", "request_hash as requestHash"])
    .where("key_id", "=", keyId)
    .where("idempotency_key", "=", idempotencyKey)
    .executeTakeFirst();
}
