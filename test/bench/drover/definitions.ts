import type { Workload } from "../workloads.ts";

export function toolDefinition({ shape: { kind, names }, holdMs }: Workload) {
  const step = (name: string, input = "{{ previous }}") => ({
    id: name,
    type: "tool",
    tool: "step",
    args: { name, input, holdMs },
  });
  const steps = names.map((name) => step(name));
  if (kind === "chain") return { workflow: { name: "bench", steps }, agents: [] };

  const graph = {
    entry_node: "split",
    nodes: ["split", ...names, "join"].map((id) => ({ id, step_ref: id })),
    edges: names.flatMap((name) => [
      { from: "split", to: name },
      { from: name, to: "join" },
    ]),
    join_nodes: [{ id: "join", wait_for: names }],
  };
  const all = [step("split"), ...steps, step("join", '{{ previous.join("") }}')];
  return { workflow: { name: "bench", steps: all, graph }, agents: [] };
}

/** A chain in which the model is sent the step's name as instructions, and the step's input as the last line. */
export function agentDefinition({ shape: { names } }: Workload) {
  const context = { include_prior_steps: "none" };
  return {
    workflow: { name: "bench", steps: names.map((id) => ({ id, agent_id: id, prompt: "{{ previous }}" })) },
    agents: names.map((id) => ({ id, instructions: id, model: "openai/gpt-4o-mini", context })),
  };
}

export const PEAK_IN_FLIGHT_RUN = {
  workflow: { name: "peak", steps: [{ type: "tool", tool: "peak_in_flight" }] },
  agents: [],
  input: "peak",
};
