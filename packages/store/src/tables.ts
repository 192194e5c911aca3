import type { AttemptEvent, Decision, FailureWatch } from "@drover/core";
import type { ErrorCode, Forecast, PauseCause, RunStatus } from "@drover/spec";
import type { ColumnType, Generated, Kysely } from "kysely";

export type Db = Kysely<Tables>;

/** A value as `JSON.stringify` wrote it. */
export type JsonText = string;

export interface Tables {
  plans: { hash: string; workflow_name: string; simulated: boolean; source: JsonText };
  batches: BatchesTable;
  runs: RunsTable;
  attempts: AttemptsTable;
  abandoned_attempts: AbandonedAttemptsTable;
  lane_tallies: { lane: string; measure: Measure; shard: number; amount: string };
  workers: { id: string; concurrency: number; alive_until: Date };
  workflow_versions: WorkflowVersionsTable;
  workflow_aliases: { name: string; alias: string; version: string };
}

export type Measure = RunStatus | "prompt_tokens" | "completion_tokens" | "cost_usd" | "unpriced_calls";

interface Idempotent {
  key_id: string;
  idempotency_key: string | null;
  request_hash: string | null;
}

interface BatchesTable extends Idempotent {
  id: string;
  plan_hash: string;
  total: number;
  /** Whether every run has ended is told by the tallies. */
  status: Generated<"Running" | "Paused" | "Cancelled">;
  pause_cause: PauseCause | null;
  priority: Generated<number>;
  max_running: number | null;
  sample: number | null;
  /** Raised by each resume, redrive and capped admission. What a worker decided under an earlier turn is void. */
  turn: Generated<number>;
  /** The runs of a cancelled batch are marked as far as this index. */
  cancelled_below: Generated<number>;
  failure_watch: ColumnType<FailureWatch | null, never, JsonText | null>;
  forecast: ColumnType<Forecast | null, never, JsonText>;
  /** How the items' file was laid out. */
  columns: JsonText | null;
  created_at: Generated<Date>;
}

interface RunsTable extends Idempotent {
  id: string;
  /** The batch's id, or for a single run the API key's. */
  lane: string;
  batch_id: string | null;
  item_index: number | null;
  item_id: string | null;
  /** Only a `Running` run has anything in Redis. `Retrying` and `Interrupted` runs are parked until `wake_at`. */
  status: RunStatus;
  /** Raised by each redrive. Jobs and status changes of an earlier generation are void. */
  generation: Generated<number>;
  /** Raised by each admission, so that a decision to park can tell that the run was woken meanwhile. */
  admissions: Generated<number>;
  plan_hash: string;
  workflow_version: string | null;
  input: JsonText;
  state: JsonText;
  metadata: JsonText | null;
  output: JsonText | null;
  error: JsonText | null;
  error_code: ErrorCode | null;
  /** When another run took over this one's item. */
  replaced_at: Date | null;
  created_at: Generated<Date>;
  /** For a `Running` run, the end of the back-off that it began last. */
  wake_at: Date | null;
  ended_at: Date | null;
}

interface Spending {
  run_id: string;
  task_id: string;
  seq: number;
  step: number;
  /** Names one execution, so that a writer whose commit went unanswered can recognise its own row. */
  writer: string;
  finished_at: Date;
  prompt_tokens: number;
  completion_tokens: number;
  cost_usd: number | null;
}

export interface AttemptsTable extends Spending {
  generation: number;
  node: number;
  depth: number;
  parents: string[];
  started_at: Date;
  decision: Decision;
  events: AttemptEvent[];
  error: JsonText | null;
  output: JsonText | null;
}

type AbandonedAttemptsTable = Spending;

interface WorkflowVersionsTable {
  name: string;
  version: string;
  schema_hash: string;
  definition: JsonText;
  published_by: string | null;
  published_at: Generated<Date>;
}
