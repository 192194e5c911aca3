import { at, inherit, NO_USAGE, type AttemptEvent, type Failure, type Inheritance, type Plan } from "@drover/core";
import type { TaskJob } from "@drover/queue";
import { isUnavailable, type NewAttempt, type Standing } from "@drover/store";
import { nanoid } from "nanoid";
import type { Backend } from "../backend/backend.ts";
import type { Meter } from "../metering/meter.ts";
import { Scope } from "../scope/scope.ts";
import { agentStep } from "../steps/agent-step.ts";
import type { Deferred, StepCall } from "../steps/step-type.ts";
import { toolStep } from "../steps/tool-step.ts";
import type { Toolbox } from "../steps/toolbox.ts";
import { asFailure, conclude } from "./conclude.ts";
import type { Halt } from "./halt.ts";
import { perform, type Dropped, type Outcome } from "./perform.ts";

export type Executor = Backend & { toolbox: Toolbox; meter: Meter };

export interface Attempted {
  kind: "attempted";
  attempt: NewAttempt;
  before: Inheritance;
}

export interface Assignment {
  job: TaskJob;
  plan: Plan;
  standing: Standing;
  halt: Halt;
  startedAt: number;
  /** Recorded in place of running the step. */
  forfeit: Failure | undefined;
}

/** Makes one attempt and decides what follows it. Nothing is stored yet. */
export async function attemptTask(executor: Executor, assignment: Assignment): Promise<Attempted | Dropped | Deferred> {
  const { recall, settings, meter, toolbox, log } = executor;
  const { job, plan, standing, halt, startedAt, forfeit } = assignment;
  const { run, task, seq, progress } = job;
  const { runId, generation } = run;

  const before = inherit(plan, await recall.lineages(plan, runId, task.parents, task.depth - 1));
  const viewpoint = { plan, node: at(plan.nodes, task.node), before };
  const step = at(plan.steps, progress.step);
  const events: AttemptEvent[] = [];
  const call: StepCall = {
    standing,
    progress,
    step,
    scope: new Scope(viewpoint, (ref) => recall.value(runId, ref), settings.limits),
    runId,
    idempotencyKey: `${runId}-${task.id}`,
    abort: halt,
    timed: (work) => halt.within(step.timeoutMs, "step_timeout", work),
    note: (kind, fields = {}) => void events.push([Date.now() - startedAt, kind, fields]),
  };
  const { action } = step;
  const type = action.type === "agent" ? agentStep(action, meter) : toolStep(action, toolbox);

  // A fault of ours would strike again at every delivery, so it fails the step rather than leave the run stuck.
  function internal(error: unknown): Outcome {
    if (isUnavailable(error)) throw error;
    log.error({ err: error, runId, taskId: task.id }, "A step failed through a fault in Drover");
    return { kind: "failure", failure: internalFailure() };
  }

  const outcome = forfeit
    ? ({ kind: "failure", failure: forfeit } as const)
    : await perform(type, job, call, halt)
        .catch((error: unknown): Outcome => ({ kind: "failure", failure: asFailure(error) }))
        .catch(internal);
  if (outcome.kind === "dropped" || outcome.kind === "deferred") return outcome;

  const context = { ...call, job, limits: settings.limits };
  const { decision, error, output, outputBytes } = await conclude(outcome, context).catch((fault: unknown) => {
    return conclude(internal(fault), context);
  });
  const attempt: NewAttempt = {
    task,
    seq,
    generation,
    step: progress.step,
    writer: nanoid(12),
    startedAt,
    finishedAt: Date.now(),
    decision,
    error,
    output,
    outputBytes,
    usage: ("usage" in outcome && outcome.usage) || NO_USAGE,
    // A call that was halted and goes on regardless must not add to them.
    events: [...events],
  };
  return { kind: "attempted", attempt, before };
}

export function internalFailure(): Failure {
  return {
    code: "InternalError",
    summary: "Drover met a fault of its own; see the worker's log",
    recourse: { kind: "none" },
  };
}
