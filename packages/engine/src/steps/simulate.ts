import type { PlannedStep } from "@drover/core";
import type { StepResult } from "./step-type.ts";

const FAILING_ROLE = "__fail__";

/** The result that a test has fixed for this attempt, if it has. */
export function simulate({ action, stub }: PlannedStep, attempt: number): StepResult | undefined {
  if (action.type === "agent" && action.agent.role === FAILING_ROLE) return failure(`Its role is ${FAILING_ROLE}`);
  if (stub && attempt <= stub.failures) return failure(`Its test stub fails ${stub.failures} times`);
  return stub?.output === undefined ? undefined : { kind: "output", output: stub.output };
}

function failure(summary: string): StepResult {
  return { kind: "failure", failure: { code: "StepExecutionFailed", summary, recourse: { kind: "policy" } } };
}
