import type { PlannedStep } from "@drover/core";

/** Who does a step, as a trace names them. */
export function actorOf({ action }: PlannedStep): { name: string; role: string } {
  return action.type === "agent" ? action.agent : { name: action.tool, role: "tool" };
}
