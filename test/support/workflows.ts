// Builders of `{ workflow, agents }`. Wherever a step is expected, a string stands for `toolStep` of that id.

type Fields = Record<string, unknown>;
type Step = Fields & { id: string; agent?: Fields };
type StepLike = Step | string;

/** Has an agent of its own whose instructions are the step's id, so `model.callsFor(id)` finds its calls. */
export function agentStep(id: string, fields: Fields = {}, agent: Fields = {}): Step {
  return { id, agent_id: id, ...fields, agent: { id, instructions: id, ...agent } };
}

/** Calls the `remote` tool unless `fields` names another, so `tools.callsFor(id)` finds its calls. */
export function toolStep(id: string, { args, ...fields }: Fields & { args?: Fields } = {}): Step {
  const given = { step: id, input: "{{ input }}", previous: "{{ previous }}", ...args };
  return { id, type: "tool", tool: "remote", args: given, ...fields };
}

/** A step's fields for `attempts` tries, `delayMs` apart. */
export function retrying(attempts: number, delayMs = 0) {
  return { retry_policy: { max_attempts: attempts, backoff: { kind: "constant", delay_ms: delayMs } } };
}

export function chain(...steps: StepLike[]) {
  return define(steps.map(asStep));
}

interface GraphShape {
  /** `"a -> b -> c"`, or an edge as the format has it. */
  edges: (string | Fields)[];
  /** What each join waits for. */
  joins?: Record<string, string[]>;
  /** More fields for some nodes, by id. */
  nodes?: Record<string, Fields>;
  maxIterations?: number;
}

/** A node for each step, under the step's id. The first is the entry. */
export function graph(given: StepLike[], { edges, joins = {}, nodes = {}, maxIterations }: GraphShape) {
  const steps = given.map(asStep);
  return define(steps, {
    graph: {
      entry_node: steps[0].id,
      nodes: steps.filter(({ standby }) => !standby).map(({ id }) => ({ id, step_ref: id, ...nodes[id] })),
      edges: edges.flatMap((edge) => (typeof edge === "string" ? edgesAlong(edge.split(" -> ")) : [edge])),
      join_nodes: Object.entries(joins).map(([id, wait_for]) => ({ id, wait_for })),
      max_iterations: maxIterations,
    },
  });
}

export function fanOut(branches: StepLike[], ends: { from?: StepLike; joinInto?: StepLike } = {}) {
  const [split, join] = [asStep(ends.from ?? "split"), asStep(ends.joinInto ?? "join")];
  const ids = branches.map((branch) => asStep(branch).id);
  return graph([split, ...branches, join], {
    edges: ids.flatMap((id) => edgesAlong([split.id, id, join.id])),
    joins: { [join.id]: ids },
  });
}

function edgesAlong(path: string[]): Fields[] {
  return path.slice(1).map((to, place) => ({ from: path[place], to }));
}

function asStep(step: StepLike): Step {
  return typeof step === "string" ? toolStep(step) : step;
}

function define(steps: Step[], fields: Fields = {}) {
  return {
    workflow: { name: "test", steps: steps.map(({ agent: _agent, ...step }) => step), ...fields },
    agents: steps.flatMap(({ agent }) => (agent ? [agent] : [])),
  };
}
