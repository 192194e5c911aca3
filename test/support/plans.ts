import { compile, type Plan } from "@drover/core";
import { DEFAULT_LIMITS, readWorkflowFile, type ExecConfig } from "@drover/spec";

/** Reads and compiles a workflow as a submission does. A step is a tool step unless it says otherwise. */
export function planOf(
  workflow: { steps: object[]; [key: string]: unknown },
  execConfig: Partial<ExecConfig> = {},
): Plan {
  const steps = workflow.steps.map((step, place) => {
    return { order: place + 1, ...(!("agent_id" in step) && { type: "tool", tool: "work" }), ...step };
  });
  const agents = [{ id: "agent", name: "Agent", role: "worker", instructions: "Work.", model: "stub" }];
  const read = readWorkflowFile({ workflow: { name: "test", ...workflow, steps }, agents }, DEFAULT_LIMITS);
  if (!read.ok || !read.value.definition) throw new Error(`The workflow was refused: ${JSON.stringify(read)}`);
  return compile({ ...read.value.definition, execConfig: { ...execConfig } });
}

/** A graph as its author writes it, but for what can be worked out: the nodes, their steps and the entry. */
export interface Sketch {
  /** The first one starts at the entry. */
  edges: { from: string; to?: string; [key: string]: unknown }[];
  /** Each join's `wait_for`. */
  joins?: Record<string, string[]>;
  /** More fields for some of the nodes, and for the steps of the same names. */
  nodes?: Record<string, object>;
  steps?: Record<string, object>;
  maxVisits?: number;
}

/** Nodes are declared in the order of their names. */
export function planOfSketch({ edges, joins = {}, nodes, steps, maxVisits }: Sketch): Plan {
  const ids = [...new Set(edges.flatMap(({ from, to }) => [from, to ?? from]))].toSorted();
  return planOf({
    execution_mode: "graph",
    steps: ids.map((id) => ({ id, ...steps?.[id] })),
    graph: {
      entry_node: edges[0]?.from,
      nodes: ids.map((id) => ({ id, step_ref: id, ...nodes?.[id] })),
      edges,
      join_nodes: Object.entries(joins).map(([id, waitFor]) => ({ id, wait_for: waitFor })),
      max_iterations: maxVisits ?? 100,
    },
  });
}

/** `"a>b>d a>c>d"` is a diamond. */
export function edgesOf(lines: string): Sketch["edges"] {
  return lines.split(" ").flatMap((line) => {
    const ids = line.split(">");
    return ids.slice(1).map((to, place) => ({ from: ids[place], to }));
  });
}
