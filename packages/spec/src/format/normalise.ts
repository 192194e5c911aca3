import type { Agent } from "./agent.ts";
import { DEFAULT_MAX_ITERATIONS, type Graph, type GraphNode, type WrittenGraph, type WrittenNode } from "./graph.ts";
import { withoutAbsent } from "./section.ts";
import { stepNamer } from "./step-namer.ts";
import type { Step } from "./step.ts";
import type { Definition, WrittenWorkflow } from "./workflow.ts";

/** Settles what no section can settle alone: ids, orders, the mode and where the graph and agents stand. */
export function normalise(written: WrittenWorkflow, agentsBeside: Agent[] | undefined): Definition {
  const { entry_node, nodes, edges, max_iterations, join_nodes, ...outsideGraph } = written;
  const { id, name, execution_mode: _, steps: listed = [], graph: nested, agents: own, ...rest } = outsideGraph;
  const writtenGraph =
    entry_node !== undefined && nodes !== undefined ? { entry_node, nodes, edges, max_iterations, join_nodes } : nested;

  const agents = new Map((agentsBeside ?? own ?? []).map((agent) => [agent.id, agent]));
  const identify = stepNamer(listed, [...agents.keys()]);
  const steps = listed.map((step): Step => ({ ...identify(step), ...step }));

  const addStepFor = (nodeId: string, agent_id: string) => {
    const step: Step = { ...identify({}, nodeId), type: "agent", agent_id };
    steps.push(step);
    return step.id;
  };

  const graph = writtenGraph && normaliseGraph(writtenGraph, addStepFor);
  return {
    workflow: withoutAbsent({ id, name, execution_mode: graph ? "graph" : "linear", steps, graph, ...rest }),
    agents: [...agents.values()],
  };
}

/** Adds the step that a node implies by naming an agent, and returns its id. */
type AddStep = (nodeId: string, agentId: string) => string;

function normaliseGraph(written: WrittenGraph, addStepFor: AddStep): Graph {
  const { entry_node, nodes, edges = [], max_iterations = DEFAULT_MAX_ITERATIONS, join_nodes = [], ...rest } = written;
  const normalNodes = nodes.map((node) => normaliseNode(node, addStepFor));
  return { entry_node, nodes: normalNodes, edges, max_iterations, join_nodes, ...rest };
}

function normaliseNode({ id, step_ref, step_id, agent_id = "", ...rest }: WrittenNode, addStepFor: AddStep): GraphNode {
  // The schema has seen to it that exactly one of the three is given.
  return { id, step_ref: step_ref ?? step_id ?? addStepFor(id, agent_id), ...rest };
}
