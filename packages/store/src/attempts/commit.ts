import type { Attempt } from "@drover/core";
import type { RunError } from "@drover/spec";
import { sql } from "kysely";
import type { Db, JsonText } from "../tables.ts";
import { fromEpochMs, unnest, type Columns } from "../unnest.ts";

export interface NewAttempt extends Attempt {
  writer: string;
  output: JsonText | undefined;
}

export type RunChange =
  | { kind: "complete"; output: JsonText }
  | { kind: "fail"; error: RunError }
  | { kind: "back_off"; until: number };

/** A row, a change to its run, or both. The change takes effect only if the row, where there is one, is written. */
export interface Commit {
  runId: string;
  generation: number;
  attempt?: NewAttempt;
  change?: RunChange;
}

type Placed<Part extends keyof Commit> = Commit & Required<Pick<Commit, Part>> & { entry: number };

const ATTEMPTS: Columns<Placed<"attempt">> = {
  entry: ["integer", ({ entry }) => entry],
  run_id: ["uuid", ({ runId }) => runId],
  task_id: ["text", ({ attempt }) => attempt.task.id],
  seq: ["integer", ({ attempt }) => attempt.seq],
  generation: ["integer", ({ attempt }) => attempt.generation],
  node: ["integer", ({ attempt }) => attempt.task.node],
  depth: ["integer", ({ attempt }) => attempt.task.depth],
  parents: ["text", ({ attempt }) => attempt.task.parents.join(",")],
  step: ["integer", ({ attempt }) => attempt.step],
  writer: ["text", ({ attempt }) => attempt.writer],
  started_ms: ["float8", ({ attempt }) => attempt.startedAt],
  finished_ms: ["float8", ({ attempt }) => attempt.finishedAt],
  prompt_tokens: ["integer", ({ attempt }) => attempt.usage.promptTokens],
  completion_tokens: ["integer", ({ attempt }) => attempt.usage.completionTokens],
  cost_usd: ["float8", ({ attempt }) => attempt.usage.costUsd],
  decision: ["json", ({ attempt }) => JSON.stringify(attempt.decision)],
  events: ["json", ({ attempt }) => JSON.stringify(attempt.events)],
  error: ["text", ({ attempt }) => attempt.error && JSON.stringify(attempt.error)],
  output: ["text", ({ attempt }) => attempt.output],
  fatal: ["boolean", ({ change }) => change?.kind === "fail"],
};

const ENDINGS = { complete: "Completed", fail: "Failed", back_off: null } as const;

const CHANGES: Columns<Placed<"change">> = {
  entry: ["integer", ({ entry }) => entry],
  run_id: ["uuid", ({ runId }) => runId],
  generation: ["integer", ({ generation }) => generation],
  ending: ["text", ({ change }) => ENDINGS[change.kind]],
  output: ["text", ({ change }) => (change.kind === "complete" ? change.output : null)],
  error: ["text", ({ change }) => (change.kind === "fail" ? JSON.stringify(change.error) : null)],
  error_code: ["text", ({ change }) => (change.kind === "fail" ? change.error.code : null)],
  wake_ms: ["float8", ({ change }) => (change.kind === "back_off" ? change.until : null)],
};

/**
 * Commits a group in one statement, and says for each entry whether its row was written by this call. Sending the same
 * group again is harmless.
 *
 * - The first row for a task and `seq` wins.
 * - A change needs a run that has not ended and a matching generation, so a completion never overwrites a cancel and
 *   an old worker never fails a redriven run.
 * - A fatal row is written only together with its run's failure. Alone, it would leave a live run with nothing to do.
 * - Runs are locked first, which the count forces, and both they and the rows go in key order. So two groups that
 *   overlap do not deadlock.
 */
export async function commit(db: Db, entries: readonly Commit[]): Promise<boolean[]> {
  const attempts = entries.flatMap(({ attempt, ...rest }, entry) => (attempt ? [{ ...rest, attempt, entry }] : []));
  const changes = entries.flatMap(({ change, ...rest }, entry) => (change ? [{ ...rest, change, entry }] : []));
  // Several branches may fail or back off at once, on different workers. Only one completes a run.
  const contested = changes.flatMap(({ runId, change }) => (change.kind === "complete" ? [] : [runId]));

  const { rows } = await sql<{ entry: number }>`
    with given as (select * from ${unnest("given", attempts, ATTEMPTS)}),
    locked as (
      select id, generation from runs where id = any(${contested}::uuid[]) and ended_at is null
      order by id for no key update
    ),
    written as (
      insert into attempts (
        run_id, task_id, seq, generation, node, depth, parents, step, writer, started_at, finished_at,
        prompt_tokens, completion_tokens, cost_usd, decision, events, error, output
      )
      select
        run_id, task_id, seq, generation, node, depth, string_to_array(parents, ','), step, writer,
        ${fromEpochMs("started_ms")}, ${fromEpochMs("finished_ms")},
        prompt_tokens, completion_tokens, cost_usd, decision, events, error, output
      from given
      where (select count(*) from locked) >= 0 and (not fatal or (run_id, generation) in (select * from locked))
      order by run_id, task_id, seq
      on conflict do nothing
      returning writer
    ),
    refused as (select entry from given where writer not in (select writer from written)),
    changed as (
      update runs set
        status = coalesce(change.ending, status),
        ended_at = case when change.ending is not null then now() end,
        output = change.output,
        error = change.error,
        error_code = change.error_code,
        wake_at = coalesce(${fromEpochMs("change.wake_ms")}, wake_at)
      from (
        select distinct on (run_id, generation) * from ${unnest("given_change", changes, CHANGES)}
        where entry not in (select entry from refused)
        order by run_id, generation, ending nulls last, entry
      ) as change
      where runs.id = change.run_id and runs.generation = change.generation and runs.ended_at is null
        and runs.id = any(${changes.map(({ runId }) => runId)}::uuid[])
    )
    select entry from refused
  `.execute(db);

  const refused = new Set(rows.map(({ entry }) => entry));
  return entries.map((_, entry) => !refused.has(entry));
}
