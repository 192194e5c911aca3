import { at, type Plan } from "@drover/core";
import { EDGE_VARIABLES, type Reads } from "@drover/spec";

/** What a workflow's own text asks of an item. An agent without a `prompt` takes whatever there is. */
export interface Needs {
  stateKeys: ReadonlySet<string>;
  readsInput: boolean;
}

export function needsOf({ steps, nodes, entry }: Plan): Needs {
  const ofSteps = steps.map(({ action }) => (action.type === "tool" ? action.args : action.prompt)?.reads);
  const ofEdges = nodes.flatMap(({ edges }) =>
    edges.flatMap(({ test }) => (test.kind === "expression" ? [test.expression.reads] : [])),
  );
  const all = [...ofSteps.filter((reads) => reads !== undefined), ...ofEdges];
  const mapped = nodes.flatMap(({ inputs = [] }) => inputs.flatMap(([, path]) => path.slice(0, 1).map(String)));
  // For the first step, `previous` is the input.
  const startsFromInput = ofSteps[at(nodes, entry).step]?.variables.has("previous") === true;
  return {
    stateKeys: new Set([...all.flatMap(({ stateKeys }) => [...stateKeys]), ...ofEdges.flatMap(bareKeys), ...mapped]),
    readsInput: startsFromInput || all.some(({ variables }) => variables.has("input")),
  };
}

/** A guard may name a key of the state without `state.`. */
function bareKeys({ variables }: Reads): string[] {
  return [...variables].filter((name) => !EDGE_VARIABLES.includes(name));
}
