import type { Step } from "./format/step.ts";

type Slot = Pick<Step, "id" | "order" | "fallback_step_id" | "standby">;

/** The ids of the steps that a linear run skips in their own slot, and runs only as another step's fallback. */
export function standbySteps(workflow: { steps: readonly Slot[] }): Set<string> {
  const namedEarlier = new Set<string>();
  const standby = new Set<string>();
  for (const step of workflow.steps.toSorted((a, b) => a.order - b.order)) {
    if (step.standby ?? namedEarlier.has(step.id)) standby.add(step.id);
    if (step.fallback_step_id !== undefined) namedEarlier.add(step.fallback_step_id);
  }
  return standby;
}
