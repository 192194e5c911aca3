import { firstProblems } from "../checked.ts";
import { checkAgentIds, checkAgentsAreSupplied } from "../checks/check-agents.ts";
import { checkExpressions } from "../checks/check-expressions.ts";
import { checkGraph } from "../checks/check-graph.ts";
import { checkDefinitionSize, checkStepCount } from "../checks/check-sizes.ts";
import { checkSteps } from "../checks/check-steps.ts";
import { outline } from "../checks/outline.ts";
import { normalise } from "../format/normalise.ts";
import type { StepIdentity } from "../format/steps/common.ts";
import { agentsSchema, workflowSchema, type Definition } from "../format/workflow.ts";
import type { Limits } from "../limits.ts";
import { child, problemAt, type Place } from "../place.ts";
import { readShape, type Reading } from "./read-shape.ts";

export interface DefinitionReading extends Reading<Definition> {
  /** As far as they can be made out, even if there are problems. */
  steps: readonly StepIdentity[];
}

/** What there is to read in a request that holds no workflow. */
export const NO_DEFINITION: DefinitionReading = { problems: [], steps: [] };

const optionalAgentsSchema = agentsSchema.optional();

export function readDefinition(
  workflow: Place,
  agentsBeside: Place,
  limits: Limits,
  ifNoAgents: "refuse" | "accept",
): DefinitionReading {
  const ownAgents = child(workflow, "agents");
  const agents = agentsBeside.value === undefined ? ownAgents : agentsBeside;

  const oversized = firstProblems(checkDefinitionSize(workflow, agents, limits));
  if (oversized.length > 0) return { problems: oversized, steps: [] };

  const written = readShape(workflowSchema, workflow);
  const beside = readShape(optionalAgentsSchema, agentsBeside);
  const names = outline(workflow, agents);
  const agentsAreListed = agents.value === undefined || Array.isArray(agents.value);
  const agentsMustResolve = agentsAreListed && (names.agents.length > 0 || ifNoAgents === "refuse");

  const problems = firstProblems(
    written.problems,
    beside.problems,
    agentsBeside.value !== undefined && ownAgents.value !== undefined
      ? [problemAt(ownAgents, `Agents are also listed at ${agentsBeside.path}. Keep one list.`)]
      : [],
    checkStepCount(workflow, names.steps.length, limits),
    checkSteps(names),
    checkAgentIds(names),
    agentsMustResolve ? checkAgentsAreSupplied(names) : [],
    checkGraph(names),
    checkExpressions(names),
  );
  if (written.value === undefined || problems.length > 0) return { problems, steps: names.steps };

  const definition = normalise(written.value, beside.value);
  return { value: definition, problems, steps: definition.workflow.steps };
}
