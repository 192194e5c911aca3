import type { Attempt, RecordedError } from "@drover/core";
import { parseStored } from "@drover/spec";
import { sql } from "kysely";
import type { AttemptsTable, JsonText } from "../tables.ts";
import { toEpochMs } from "../unnest.ts";

/** A value up to this size comes with its row. A larger one is read only by whoever needs it. */
const INLINE_BYTES = 4096;

export interface StoredAttempt extends Attempt {
  writer: string;
  /** Present when there is one and it is small. */
  inlineOutput: JsonText | undefined;
}

export type AttemptRow = Omit<AttemptsTable, "run_id" | "started_at" | "finished_at"> & {
  started_ms: number;
  finished_ms: number;
  output_bytes: number | null;
};

/** The columns of an `AttemptRow`, from a table named `attempts`. */
export const ATTEMPT_COLUMNS = sql`
  attempts.task_id, attempts.seq, attempts.generation, attempts.node, attempts.depth, attempts.parents, attempts.step,
  attempts.writer, attempts.decision, attempts.events, attempts.error,
  attempts.prompt_tokens, attempts.completion_tokens, attempts.cost_usd,
  ${toEpochMs("attempts.started_at")} as started_ms, ${toEpochMs("attempts.finished_at")} as finished_ms,
  octet_length(attempts.output) as output_bytes, ${inline("attempts.output")} as output
`;

function inline(column: string) {
  return sql<JsonText | null>`case when octet_length(${sql.ref(column)}) <= ${sql.lit(INLINE_BYTES)} then ${sql.ref(column)} end`;
}

export function toAttempt(row: AttemptRow): StoredAttempt {
  return {
    task: { id: row.task_id, node: row.node, depth: row.depth, parents: row.parents },
    seq: row.seq,
    generation: row.generation,
    step: row.step,
    startedAt: row.started_ms,
    finishedAt: row.finished_ms,
    decision: row.decision,
    error: row.error === null ? undefined : parseStored<RecordedError>(row.error),
    outputBytes: row.output_bytes ?? 0,
    usage: { promptTokens: row.prompt_tokens, completionTokens: row.completion_tokens, costUsd: row.cost_usd },
    events: row.events,
    writer: row.writer,
    inlineOutput: row.output ?? undefined,
  };
}
