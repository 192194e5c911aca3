import type { Agent } from "@drover/spec";

export const STUB_MODEL = "stub";

interface StubCall {
  agent: Pick<Agent, "role">;
  context: string;
  stepId: string;
  /** How many outputs came before this step, whatever the context policy selected. */
  priorSteps: number;
}

/** The offline stand-in for a model. Its wording is ArcFlow's, which workflows' own tests may rely on. */
export function stubReply({ agent, context, stepId, priorSteps }: StubCall): string {
  return `[${agent.role}] processed: ${context} (step: ${stepId}, prior_steps: ${priorSteps})`;
}
