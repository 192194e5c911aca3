import { at } from "@drover/core";
import type { TraceEvent, TraceResponse, TraceStep } from "@drover/spec";
import { readAbandoned } from "@drover/store";
import type { Backend } from "../backend/backend.ts";
import { actorOf } from "./actor.ts";
import type { RunRecord } from "./run-record.ts";
import { abandonedEvent, endingEvents, redriveEvents, tokensOf, visitEvents, type TimedEvent } from "./trace-events.ts";
import { visitsOf, type Visit } from "./visits.ts";

/** A run's trace, in ArcFlow's shape. It holds metadata only. */
export async function traceOf({ db, persist }: Backend, record: RunRecord): Promise<TraceResponse> {
  const { run, plan } = record;
  const abandoned = await persist(() => readAbandoned(db, run.id));
  const visits = visitsOf(record);
  const during = [
    ...redriveEvents(record, visits),
    ...visits.flatMap((visit) => [...visitEvents(plan, visit)]),
    ...abandoned.map((attempt) => abandonedEvent(plan, attempt)),
  ].toSorted(([a], [b]) => a - b);

  const endedAt = run.endedAt?.getTime();
  const startedAt = during[0]?.[0] ?? run.createdAt.getTime();
  const durationMs = endedAt === undefined ? null : Math.max(0, endedAt - startedAt);
  const events: TimedEvent[] = [...during];
  if (during.length > 0)
    events.unshift([startedAt, "WorkflowStarted", { workflow_name: plan.name, step_count: plan.nodes.length }]);
  // The ending goes last, although a late result or another host's clock may be later still.
  const lastAt = Math.max(endedAt ?? 0, during.at(-1)?.[0] ?? 0);
  for (const [kind, fields] of endingEvents(record, visits, durationMs ?? 0)) events.push([lastAt, kind, fields]);

  return {
    run_id: run.id,
    workflow_name: plan.name,
    status: run.status === "Completed" || run.status === "Failed" ? run.status : "Partial",
    started_at: new Date(startedAt).toISOString(),
    completed_at: run.endedAt?.toISOString() ?? null,
    duration_ms: durationMs,
    total_tokens: tokensOf(run.usage),
    cost_usd: run.usage.costUsd,
    steps: visits.map((visit) => traceStep(record, visit)),
    events: events.map(([time, kind, fields], sequence): TraceEvent => {
      const timestamp = new Date(time).toISOString();
      return { trace_id: run.id, timestamp, sequence, kind: { kind, run_id: run.id, ...fields } };
    }),
    is_complete: true,
    events_dropped: 0,
  };
}

function traceStep({ plan }: RunRecord, { task, place, rows, final, usage }: Visit): TraceStep {
  const { name, role } = actorOf(at(plan.steps, at(plan.nodes, task.node).step));
  return {
    ...place,
    agent_name: name,
    agent_role: role,
    tokens: tokensOf(usage),
    cost_usd: usage.costUsd,
    tool_calls: rows.flatMap(({ events, step, outputBytes, error }) =>
      events
        .filter(([, kind]) => kind === "ToolCallCompleted" || kind === "ToolCallFailed")
        .map(([, kind, { duration_ms }]) => ({
          tool_name: actorOf(at(plan.steps, step)).name,
          duration_ms: Number(duration_ms),
          input_schema_hash: "",
          ...(kind === "ToolCallCompleted"
            ? { status: "Success" as const, output_size_bytes: outputBytes, error_code: null }
            : { status: "Failed" as const, output_size_bytes: null, error_code: error?.code ?? null }),
        })),
    ),
    memory_operations: [],
    error: final?.error ? { error_code: final.error.code, message: final.error.summary } : null,
  };
}
