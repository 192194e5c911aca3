import type { Expression } from "@drover/spec";
import { blaming, DeadEnd } from "./errors.ts";
import { Evaluation, type Environment } from "./evaluation.ts";

/** A read through undefined or null makes the whole condition false, even under `!` or `!=`. */
export function holds(expression: Expression, environment: Environment): boolean {
  const evaluation = new Evaluation(environment);
  try {
    return Boolean(blaming(expression.source, () => evaluation.evaluate(expression.root)));
  } catch (error) {
    if (!(error instanceof DeadEnd)) throw error;
    evaluation.reportMissing(error.source);
    return false;
  }
}
