import type * as z from "zod";
import { agentSchema, type Agent } from "./agent.ts";
import { bindingSchema, type Binding } from "./binding.ts";
import { listOf } from "./collections.ts";
import { graphFields, type Graph } from "./graph.ts";
import { retryPolicySchema, type RetryPolicy } from "./retry-policy.ts";
import { fields, keyRule, section } from "./section.ts";
import { stepSchema, type Step } from "./step.ts";
import { columnText, nonBlank, spelled } from "./values.ts";

export interface Workflow {
  id?: string;
  name: string;
  execution_mode: "linear" | "graph";
  /** As the author listed them. A linear workflow runs them by `order`, and ties in this order. */
  steps: Step[];
  graph?: Graph;
  retry_policy?: RetryPolicy;
  external_bindings?: Binding[];
}

export interface Definition {
  workflow: Workflow;
  agents: Agent[];
}

export const workflowNameSchema = columnText(256);
export const agentsSchema = listOf(agentSchema);

/** The keys of a graph may also stand on the workflow itself. */
const inlineGraph = graphFields.partial().shape;

const graphIsInOnePlace = keyRule((workflow) => {
  const stray = Object.keys(inlineGraph).find((key) => workflow[key] !== undefined);
  if (stray === undefined) return undefined;
  if (workflow.graph !== undefined) {
    return { path: [stray], message: `"${stray}" stands beside "graph". Move it inside.` };
  }
  const missing = ["nodes", "entry_node"].find((key) => workflow[key] === undefined);
  if (missing === undefined) return undefined;
  return { path: [missing], message: `"${missing}" is missing. Add it, or remove "${stray}".` };
});

const modeAgreesWithGraph = keyRule(({ execution_mode, graph, nodes }) => {
  const hasGraph = (graph ?? nodes) !== undefined;
  if (execution_mode !== (hasGraph ? "linear" : "graph")) return undefined;
  const message = hasGraph
    ? 'A linear workflow cannot have a graph. Set the mode to "graph", or remove the graph.'
    : 'The mode is "graph" but there is no graph. Add "graph", or set the mode to "linear".';
  return { path: ["execution_mode"], message };
});

const hasSomethingToRun = keyRule(({ steps = [], graph, nodes }) => {
  if ((graph ?? nodes) !== undefined || !Array.isArray(steps) || steps.length > 0) return undefined;
  return { path: ["steps"], message: 'The workflow has no steps. List at least one under "steps".' };
});

export const workflowSchema = section(
  fields({
    id: nonBlank.optional(),
    name: workflowNameSchema,
    execution_mode: spelled({ linear: "linear", Linear: "linear", graph: "graph", Graph: "graph" }).optional(),
    steps: listOf(stepSchema).optional(),
    graph: section(graphFields).optional(),
    ...inlineGraph,
    retry_policy: retryPolicySchema.optional(),
    external_bindings: listOf(bindingSchema).optional(),
    agents: agentsSchema.optional(),
  }).check(graphIsInOnePlace, modeAgreesWithGraph, hasSomethingToRun),
).meta({
  id: "Workflow",
  anyOf: [
    { required: ["steps"], properties: { steps: { type: "array", minItems: 1 } } },
    { required: ["graph"] },
    { required: ["entry_node", "nodes"] },
  ],
});

export type WrittenWorkflow = z.output<typeof workflowSchema>;
