import { gateAt, previousOf, stored, type Failure, type Gate, type Usage } from "@drover/core";
import type { TaskJob } from "@drover/queue";
import type { Json } from "@drover/spec";
import { simulate } from "../steps/simulate.ts";
import type { Deferred, StepCall, StepResult, StepType } from "../steps/step-type.ts";
import type { Halt, HaltCause } from "./halt.ts";

export type Outcome =
  | StepResult
  /** A person must approve `shown` before the task goes on. */
  | { kind: "ask"; gate: Gate; shown: Json; usage?: Usage }
  | { kind: "skip"; passedOn: Json }
  /** A person said no, or nothing. Neither a retry nor a fallback may get round that. */
  | { kind: "denied"; failure: Failure }
  /** The workflow's time is up, which nothing rescues. */
  | { kind: "overdue"; failure: Failure };

/** Halted for a reason that is not the task's. Nothing is recorded. */
export interface Dropped {
  kind: "dropped";
  cause: Extract<HaltCause, "run_over" | "shutdown">;
}

/** Does what the job asks: runs the step, or acts on what became of its approval. */
export async function perform(
  type: StepType,
  job: TaskJob,
  call: StepCall,
  halt: Halt,
): Promise<Outcome | Dropped | Deferred> {
  const { step, scope } = call;
  const { approval, attempt } = job.progress;
  const { plan, node, before } = scope.viewpoint;
  const gate = gateAt(plan, node, job.progress.step);

  if (approval?.kind === "awaited") return denied("HumanTimeout", "Nobody answered its approval in time");
  if (approval?.kind === "refused") {
    if (gate?.onReject === "skip") return { kind: "skip", passedOn: await scope.read(previousOf(node, before)) };
    return denied("HumanRejected", "Its approval was refused");
  }

  // What goes on is what the person saw, and not a second rendering of it.
  const given = await (approval
    ? scope.read(stored({ taskId: job.task.id, seq: approval.seq - 1 }))
    : type.resolve(call));
  if (approval && gate?.when === "after") return { kind: "output", output: given };
  if (!approval && gate?.when === "before") return { kind: "ask", gate, shown: given };

  const result = await inTime(job, call, halt, async () => simulate(step, attempt) ?? type.execute(given, call));
  return result.kind === "output" && gate?.when === "after"
    ? { kind: "ask", gate, shown: result.output, usage: result.usage }
    : result;
}

async function inTime(
  { run: { deadline = Infinity } }: TaskJob,
  { step, scope, note }: StepCall,
  halt: Halt,
  execute: () => Promise<StepResult | Deferred>,
): Promise<Outcome | Dropped | Deferred> {
  const startedAt = Date.now();
  const result = await halt.within(deadline - startedAt, "workflow_timeout", () => halt.race(execute));
  if (result.kind !== "halted") return result;
  if (result.cause === "run_over" || result.cause === "shutdown") return { kind: "dropped", cause: result.cause };

  const isStep = result.cause === "step_timeout";
  const limitMs = isStep ? step.timeoutMs : (scope.viewpoint.plan.timeoutMs ?? 0);
  const elapsedMs = Date.now() - (isStep ? startedAt : deadline - limitMs);
  note("TimeoutEnforced", {
    timeout_type: isStep ? "step" : "workflow",
    configured_ms: limitMs,
    elapsed_ms: elapsedMs,
  });
  const summary = `${isStep ? "It" : "The workflow"} ran past its limit of ${limitMs / 1000} s`;
  return { kind: isStep ? "failure" : "overdue", failure: { code: "Timeout", summary, recourse: { kind: "policy" } } };
}

function denied(code: Failure["code"], summary: string): Outcome {
  return { kind: "denied", failure: { code, summary, recourse: { kind: "none" } } };
}
