import type { Db } from "../tables.ts";

export function readBatch(db: Db, id: string) {
  return db
    .selectFrom("batches")
    .innerJoin("plans", "plans.hash", "batches.plan_hash")
    .select(["id", "total", "created_at as createdAt", "workflow_name as workflowName", "simulated"])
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
