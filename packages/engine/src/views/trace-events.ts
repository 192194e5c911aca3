import { at, type Plan, type Usage } from "@drover/core";
import type { Json, Tokens } from "@drover/spec";
import type { AbandonedAttempt, StoredAttempt } from "@drover/store";
import { actorOf } from "./actor.ts";
import type { RunRecord } from "./run-record.ts";
import type { Visit } from "./visits.ts";

// A row stores only the events that its columns do not imply. The rest are made here, when somebody asks.

export type Fields = Record<string, Json | undefined>;
export type TimedEvent = [time: number, kind: string, fields: Fields];

export function tokensOf({ promptTokens, completionTokens }: Usage): Tokens {
  return {
    prompt_tokens: promptTokens,
    completion_tokens: completionTokens,
    total_tokens: promptTokens + completionTokens,
  };
}

export function* visitEvents(plan: Plan, { task, place, rows, final, usage }: Visit): Iterable<TimedEvent> {
  const { step_id, step_index, node_id, duration_ms } = place;
  const { name, role } = actorOf(at(plan.steps, at(plan.nodes, task.node).step));
  const step = { step_id, step_index };
  const startedAt = Date.parse(place.started_at);

  if (plan.mode === "graph") yield [startedAt, "GraphNodeStarted", { step_id, node_id }];
  yield [startedAt, "StepStarted", { ...step, agent_name: name, agent_role: role }];
  for (const row of rows) {
    for (const [time, kind, fields] of rowEvents(plan, row)) yield [time, kind, { step_id, ...fields }];
    const { decision, error, finishedAt, outputBytes } = row;
    if (decision.kind === "continue") continue;
    const took = { ...step, duration_ms: row === final ? duration_ms : finishedAt - startedAt };
    if (error) yield [finishedAt, "StepFailed", { ...took, error_code: error.code, error_message: error.summary }];
    else if (place.status === "Skipped") yield [finishedAt, "StepSkipped", took];
    else yield [finishedAt, "StepCompleted", { ...took, tokens: tokensOf(usage), output_size_bytes: outputBytes }];
    if (plan.mode === "graph" && !error) yield [finishedAt, "GraphNodeCompleted", { step_id, node_id }];
  }
}

function* rowEvents(
  plan: Plan,
  { step, startedAt, finishedAt, events, usage, outputBytes }: StoredAttempt,
): Iterable<TimedEvent> {
  const { name } = actorOf(at(plan.steps, step));
  const implied: Record<string, Fields> = {
    ToolCallStarted: { tool_name: name, input_schema_hash: "" },
    ToolCallCompleted: { tool_name: name, output_size_bytes: outputBytes },
    ToolCallFailed: { tool_name: name },
    ToolInputValidationFailed: { tool_name: name },
  };
  for (const [offsetMs, kind, fields] of events) {
    yield [startedAt + offsetMs, kind, { ...fields, ...implied[kind] }];
  }
  if (usage.promptTokens + usage.completionTokens > 0) {
    yield [finishedAt, "TokensConsumed", { agent_name: name, tokens: tokensOf(usage), cost_usd: usage.costUsd }];
  }
}

export function abandonedEvent(plan: Plan, { taskId, step, finishedAt, usage }: AbandonedAttempt): TimedEvent {
  return [
    finishedAt,
    "AttemptAbandoned",
    { step_id: at(plan.steps, step).id, task_id: taskId, tokens: tokensOf(usage) },
  ];
}

/** A redrive shows where the first row of its generation begins. */
export function* redriveEvents({ run, rows }: RunRecord, visits: Visit[]): Iterable<TimedEvent> {
  const firsts = new Map<number, StoredAttempt>();
  for (const row of rows) {
    if (row.generation > 0 && row.startedAt < (firsts.get(row.generation)?.startedAt ?? Infinity))
      firsts.set(row.generation, row);
  }
  for (const { startedAt, task } of firsts.values()) {
    const resume_from_step = visits.findIndex((visit) => visit.task.id === task.id);
    yield [startedAt, "WorkflowRecoveryStarted", { original_run_id: run.id, resume_from_step }];
  }
}

export function* endingEvents(
  { run, plan, rows }: RunRecord,
  visits: Visit[],
  duration_ms: number,
): Iterable<[string, Fields]> {
  const { status, error, generation } = run;
  if (status === "Cancelled") yield ["WorkflowCancelled", { duration_ms }];
  if (error?.code === "IterationLimitReached") {
    yield ["GraphIterationLimitReached", { node_id: error.node_id, max_iterations: plan.maxVisits }];
  }
  if (error) {
    const failed = visits.find(({ final }) => final?.decision.kind === "fail");
    yield [
      "WorkflowFailed",
      { duration_ms, failed_step_index: failed?.place.step_index ?? null, error_code: error.code },
    ];
  }
  if (status === "Completed" && generation > 0) {
    const redone = new Set(rows.filter((row) => row.generation === generation).map(({ task }) => task.id));
    yield ["WorkflowRecoveryCompleted", { original_run_id: run.id, steps_re_executed: redone.size }];
  }
  if (status === "Completed") yield ["WorkflowCompleted", { duration_ms, total_tokens: tokensOf(run.usage) }];
}
