import type { Usage } from "@drover/core";
import { parseStored, type JsonObject, type RunError, type RunStatus } from "@drover/spec";
import { sql, type SqlBool } from "kysely";
import type { Db, JsonText } from "../tables.ts";

export interface Run {
  id: string;
  status: RunStatus;
  generation: number;
  planHash: string;
  workflowName: string;
  workflowVersion: string | undefined;
  simulated: boolean;
  batchId: string | undefined;
  isReplaced: boolean;
  metadata: JsonObject | undefined;
  error: RunError | undefined;
  usage: Usage;
  createdAt: Date;
  endedAt: Date | undefined;
}

export interface RunFilter {
  status?: RunStatus;
  workflowName?: string;
  batchId?: string;
  /** Only runs older than the one with this id. */
  before?: string;
  limit: number;
}

/** A short back-off leaves the run admitted, and so stored as `Running`. */
export const SHOWN_STATUS = sql<RunStatus>`
  case when runs.status = 'Running' and runs.wake_at > now() then 'Retrying' else runs.status end
`;

export function hasStatus(status: RunStatus) {
  const stored = (value: RunStatus) => sql`runs.status = ${sql.lit(value)}`;
  const indexed = status === "Retrying" ? sql`(${stored("Running")} or ${stored("Retrying")})` : stored(status);
  return sql<SqlBool>`${indexed} and ${SHOWN_STATUS} = ${sql.lit(status)}`;
}

const USAGE = sql<Usage>`(
  select json_build_object(
    'promptTokens', coalesce(sum(prompt_tokens), 0),
    'completionTokens', coalesce(sum(completion_tokens), 0),
    'costUsd', case when count(*) = count(cost_usd) then coalesce(sum(cost_usd::numeric), 0) end
  )
  from (
    select prompt_tokens, completion_tokens, cost_usd from attempts where run_id = runs.id
    union all
    select prompt_tokens, completion_tokens, cost_usd from abandoned_attempts where run_id = runs.id
  ) as spent
)`;

function selectRuns(db: Db) {
  return db
    .selectFrom("runs")
    .innerJoin("plans", "plans.hash", "runs.plan_hash")
    .select(["id", "generation", "plan_hash", "workflow_name", "workflow_version", "simulated", "batch_id"])
    .select([
      "metadata",
      "error",
      "replaced_at",
      "created_at",
      "ended_at",
      SHOWN_STATUS.as("status"),
      USAGE.as("usage"),
    ]);
}

type RunRow = Awaited<ReturnType<ReturnType<typeof selectRuns>["executeTakeFirstOrThrow"]>>;

export async function readRuns(db: Db, ids: readonly string[]): Promise<((Run & { output?: JsonText }) | undefined)[]> {
  const rows = await selectRuns(db)
    .select("output")
    .where("id", "=", sql<string>`any(${ids}::uuid[])`)
    .execute();
  const runs = new Map(rows.map((row) => [row.id, { ...toRun(row), output: row.output ?? undefined }]));
  return ids.map((id) => runs.get(id));
}

/** Newest first. */
export async function listRuns(db: Db, { status, workflowName, batchId, before, limit }: RunFilter): Promise<Run[]> {
  let query = selectRuns(db).limit(limit);
  if (status !== undefined) query = query.where(hasStatus(status));
  if (workflowName !== undefined) query = query.where("workflow_name", "=", workflowName);
  if (batchId === undefined) {
    query = query.orderBy("id", "desc");
    if (before !== undefined) query = query.where("id", "<", before);
  } else {
    // The runs that stand for its items, last item first, along the index that the filter uses.
    query = query.where("batch_id", "=", batchId).where("replaced_at", "is", null).orderBy("item_index", "desc");
    const cursor = db.selectFrom("runs").select("item_index");
    if (before !== undefined) query = query.where("item_index", "<", cursor.where("id", "=", before));
  }
  return (await query.execute()).map(toRun);
}

export function findRunByKey(db: Db, keyId: string, idempotencyKey: string) {
  return db
    .selectFrom("runs")
    .select(["id", "request_hash as requestHash", SHOWN_STATUS.as("status")])
    .where("key_id", "=", keyId)
    .where("idempotency_key", "=", idempotencyKey)
    .executeTakeFirst();
}

function toRun(row: RunRow): Run {
  return {
    id: row.id,
    status: row.status,
    generation: row.generation,
    planHash: row.plan_hash,
    workflowName: row.workflow_name,
    workflowVersion: row.workflow_version ?? undefined,
    simulated: row.simulated,
    batchId: row.batch_id ?? undefined,
    isReplaced: row.replaced_at !== null,
    metadata: row.metadata === null ? undefined : parseStored<JsonObject>(row.metadata),
    error: row.error === null ? undefined : parseStored<RunError>(row.error),
    usage: row.usage,
    createdAt: row.created_at,
    endedAt: row.ended_at ?? undefined,
  };
}
