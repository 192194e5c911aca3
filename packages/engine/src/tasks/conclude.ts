import {
  afterFailure,
  at,
  ExpressionError,
  holds,
  route,
  type Attempt,
  type Failure,
  type Finished,
  type Gate,
  type Progress,
  type RecordedError,
  type Routed,
  type Routing,
} from "@drover/core";
import type { TaskJob } from "@drover/queue";
import { DroverError, type Json, type Limits } from "@drover/spec";
import type { JsonText } from "@drover/store";
import type { Scope } from "../scope/scope.ts";
import type { StepCall } from "../steps/step-type.ts";
import { actorOf } from "../views/actor.ts";
import type { Outcome } from "./perform.ts";
import { checkStateSize, encode } from "./value-limits.ts";

export interface Conclusion extends Pick<Attempt, "decision" | "error" | "outputBytes"> {
  output: JsonText | undefined;
}

type Context = Pick<StepCall, "step" | "scope" | "note"> & { job: TaskJob; limits: Limits };

const NO_OUTPUT = { output: undefined, outputBytes: 0 };

/** Turns what happened into what happens next. */
export async function conclude(outcome: Outcome, context: Context): Promise<Conclusion> {
  try {
    switch (outcome.kind) {
      case "output":
        return await goOn({ kind: "completed", output: outcome.output }, outcome.output, context);
      case "skip":
        return await goOn({ kind: "skipped" }, outcome.passedOn, context);
      case "ask":
        return ask(outcome.gate, outcome.shown, context);
      case "failure":
        return await recover(outcome.failure, context);
      case "denied":
        return await giveUp(outcome.failure, context);
      case "overdue":
        return { decision: { kind: "fail" }, error: recorded(outcome.failure), ...NO_OUTPUT };
    }
  } catch (error) {
    return recover(asFailure(error), context);
  }
}

/** The faults of a definition or its data, as a step's failure. Anything else is ours, and is thrown on. */
export function asFailure(error: unknown): Failure {
  if (error instanceof ExpressionError)
    return { code: "ExpressionError", summary: error.message, recourse: { kind: "none" } };
  if (!(error instanceof DroverError) || error.code !== "LimitExceeded") throw error;
  return { code: error.code, summary: error.message, recourse: { kind: "none" } };
}

async function goOn(routed: Exclude<Routed, { kind: "failed" }>, value: Json, context: Context): Promise<Conclusion> {
  const { scope, note, limits } = context;
  const encoded = encode(value, limits);
  const finished = finishing(routed.kind, { error: undefined, ...encoded }, context);
  const after = scope.after(finished, encoded.output);
  await checkStateSize(after, limits);

  const routing = await routeFrom(after, routed, context);
  if (routing.kind === "taken") return { ...finished, ...encoded, decision: { ...finished.decision, to: routing.to } };
  if (routed.kind === "completed" && scope.viewpoint.node.isRouter) {
    const summary = "Its output matches none of the conditions on its edges";
    const detail = encoded.output.length > 200 ? `${encoded.output.slice(0, 200)}…` : encoded.output;
    return recover({ code: "NoRouteMatched", summary, detail, recourse: { kind: "policy" } }, context);
  }
  note("BranchEnded", { node_id: scope.viewpoint.node.id, reason: "no_condition_matched" });
  return { ...finished, ...encoded };
}

function ask(gate: Gate, shown: Json, { job, note, limits }: Context): Conclusion {
  const encoded = encode(shown, limits);
  const dueAt = Date.now() + Math.ceil(gate.timeoutMs);
  note("ApprovalRequested", { approval_key: gate.approvalKey, expires_at: new Date(dueAt).toISOString() });
  const progress: Progress = { ...job.progress, throttles: 0, approval: { kind: "awaited" } };
  return { decision: { kind: "continue", progress, dueAt }, error: undefined, ...encoded };
}

async function recover(failure: Failure, context: Context): Promise<Conclusion> {
  const { job, step, scope, note } = context;
  const next = afterFailure(step, job.progress, failure, Math.random());
  const { attempt } = job.progress;
  if (next.kind === "retry") {
    const { maxAttempts: max_attempts, delayMs: backoff_ms } = next;
    note("RetryAttempted", { attempt_number: attempt, max_attempts, backoff_ms, trigger_error_code: failure.code });
  } else if (next.kind !== "throttle" && attempt > 1) {
    note("RetryExhausted", { total_attempts: attempt, last_error_code: failure.code });
  }
  if (next.kind === "give_up") return giveUp(failure, context);
  if (next.kind === "fall_back") {
    const fallback = at(scope.viewpoint.plan.steps, next.progress.step);
    note("StepFallbackActivated", {
      primary_agent_name: actorOf(step).name,
      fallback_agent_name: actorOf(fallback).name,
      fallback_step_id: fallback.id,
      trigger_error_code: failure.code,
    });
  }
  // A back-off that outlasts the workflow's time ends with it, so that the run fails when it should.
  const dueAt = next.kind === "fall_back" ? 0 : Math.min(Date.now() + next.delayMs, job.run.deadline ?? Infinity);
  return { decision: { kind: "continue", progress: next.progress, dueAt }, error: recorded(failure), ...NO_OUTPUT };
}

/** The task has failed for good. The run fails with it, unless an edge is there for that case. */
async function giveUp(failure: Failure, context: Context): Promise<Conclusion> {
  const error = recorded(failure);
  const finished = finishing("failed", { error, outputBytes: 0 }, context);
  const routing = await routeFrom(context.scope.after(finished, undefined), { kind: "failed" }, context).catch(
    (fault: unknown): Routing => {
      context.note("EdgeFailed", { error_message: asFailure(fault).summary });
      return { kind: "unmatched" };
    },
  );
  const decision = routing.kind === "taken" ? { ...finished.decision, to: routing.to } : ({ kind: "fail" } as const);
  return { decision, error, ...NO_OUTPUT };
}

function finishing(as: Routed["kind"], result: Pick<Finished, "error" | "outputBytes">, { job }: Context): Finished {
  const { task, seq, progress } = job;
  const approvalSeq = progress.approval?.kind === "awaited" ? undefined : progress.approval?.seq;
  return { task, seq, step: progress.step, ...result, decision: { kind: "proceed", as, to: [], approvalSeq } };
}

async function routeFrom(after: Scope, routed: Routed, { note }: Context): Promise<Routing> {
  const { node } = after.viewpoint;
  const hasExpressions = node.edges.some(({ test }) => test.kind === "expression");
  const environment = hasExpressions && (await after.environment(node.edgeReads, note));
  return route(node, routed, (expression) => environment && holds(expression, environment));
}

function recorded({ code, summary, detail }: Failure): RecordedError {
  return { code, summary, detail };
}
