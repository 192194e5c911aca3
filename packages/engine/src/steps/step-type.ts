import type { Failure, Note, PlannedStep, Progress, Usage } from "@drover/core";
import type { Json } from "@drover/spec";
import type { Standing } from "@drover/store";
import type { Scope } from "../scope/scope.ts";

export type StepResult =
  | { kind: "output"; output: Json; usage?: Usage }
  | { kind: "failure"; failure: Failure; usage?: Usage };

/** The step cannot be done yet, which is nobody's failure. Nothing is recorded, and no slot is held meanwhile. */
export interface Deferred {
  kind: "deferred";
  /** Undefined leaves it to the run's lane. */
  until: number | undefined;
  /** Whether the wait is long enough for the run to leave Redis. */
  leavesWindow: boolean;
}

export interface StepCall {
  standing: Standing;
  progress: Progress;
  step: PlannedStep;
  scope: Scope;
  runId: string;
  idempotencyKey: string;
  /** Read it only if it is used: making one costs more than a small step does. */
  abort: { readonly signal: AbortSignal };
  /** Runs the part of the step that its timeout bounds. Waiting for a limit, a budget or a store is not that part. */
  timed: <Result>(work: () => Promise<Result>) => Promise<Result>;
  note: Note;
}

/** How one type of step is done. The two halves are apart so that a person can approve the one before the other. */
export interface StepType {
  /** Works out what the step is given. It has no effect on the world. */
  resolve(call: StepCall): Promise<Json>;
  execute(given: Json, call: StepCall): Promise<StepResult | Deferred>;
}
