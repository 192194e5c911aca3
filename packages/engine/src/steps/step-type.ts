import type { Failure, Note, PlannedStep, Usage } from "@drover/core";
import type { Json } from "@drover/spec";
import type { Scope } from "../scope/scope.ts";

export type StepResult =
  | { kind: "output"; output: Json; usage?: Usage }
  | { kind: "failure"; failure: Failure; usage?: Usage };

export interface StepCall {
  step: PlannedStep;
  scope: Scope;
  runId: string;
  idempotencyKey: string;
  /** Read it only if it is used: making one costs more than a small step does. */
  abort: { readonly signal: AbortSignal };
  note: Note;
}

/** How one type of step is done. The two halves are apart so that a person can approve the one before the other. */
export interface StepType {
  /** Works out what the step is given. It has no effect on the world. */
  resolve(call: StepCall): Promise<Json>;
  execute(given: Json, call: StepCall): Promise<StepResult>;
}
