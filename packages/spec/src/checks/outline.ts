import { stepNamer } from "../format/step-namer.ts";
import { TEMPLATE_KEYS } from "../format/step.ts";
import type { StepIdentity } from "../format/steps/common.ts";
import { child, childSpelled, elements, textAt, type Place } from "../place.ts";

/** A name as the author wrote it, or `undefined` where it is absent or malformed. */
export type Name = Place<string> | undefined;

export interface StepOutline extends StepIdentity {
  writtenId: Name;
  agent: Name;
  fallback: Name;
  standby: boolean | undefined;
  templates: Place[];
}

export interface GraphOutline {
  entry: Name;
  nodes: { id: Name; step: Name }[];
  edges: { from: Name; to: Name; condition: Name; when: Name }[];
  joins: { id: Name; waitFor: Name[] }[];
}

/**
 * The names in a definition and where each stands. It is drawn from the document as written and not from what the
 * schemas make of it, so references are checked even while other fields are wrong, and under their own spelling.
 */
export interface Outline {
  path: string;
  steps: StepOutline[];
  agents: { id: Name; whole: Place }[];
  graph: GraphOutline | undefined;
  bindings: { id: Name; step: Name }[];
}

const nameAt = (parent: Place, key: string): Name => textAt(child(parent, key));

/** The object that holds `nodes`: the workflow's `graph`, or the workflow itself. */
export function graphPlace(workflow: Place): Place {
  const nested = child(workflow, "graph");
  return nested.value === undefined ? workflow : nested;
}

export function outline(workflow: Place, agentList: Place): Outline {
  const agents = elements(agentList).map((whole) => ({ id: nameAt(whole, "id"), whole }));
  const graph = graphPlace(workflow);
  const nodes = elements(child(graph, "nodes"));
  return {
    path: workflow.path,
    steps: outlineSteps(elements(child(workflow, "steps")), nodes, valuesOf(agents.map(({ id }) => id))),
    agents,
    graph: nodes.length > 0 ? outlineGraph(graph, nodes) : undefined,
    bindings: elements(child(workflow, "external_bindings")).map((binding) => ({
      id: nameAt(binding, "id"),
      step: nameAt(binding, "attach_to_step_id"),
    })),
  };
}

export function valuesOf(names: Name[]): string[] {
  return names.flatMap((name) => name?.value ?? []);
}

function outlineSteps(steps: Place[], nodes: Place[], agentIds: string[]): StepOutline[] {
  const identify = stepNamer(steps.map(writtenIdentity), agentIds);
  const listed = steps.map((step): StepOutline => {
    const standby = child(step, "standby").value;
    return {
      ...identify(writtenIdentity(step)),
      writtenId: nameAt(step, "id"),
      agent: nameAt(step, "agent_id"),
      fallback: nameAt(step, "fallback_step_id"),
      standby: typeof standby === "boolean" ? standby : undefined,
      templates: TEMPLATE_KEYS.map((key) => child(step, key)),
    };
  });
  const implied = nodes.flatMap((node): StepOutline[] => {
    const agent = nameAt(node, "agent_id");
    if (agent === undefined) return [];
    const identity = identify({}, nameAt(node, "id")?.value);
    return [{ ...identity, writtenId: undefined, agent, fallback: undefined, standby: undefined, templates: [] }];
  });
  return [...listed, ...implied];
}

function writtenIdentity(step: Place): Partial<StepIdentity> {
  const order = child(step, "order").value;
  return {
    id: nameAt(step, "id")?.value,
    order: typeof order === "number" && Number.isSafeInteger(order) ? order : undefined,
  };
}

function outlineGraph(graph: Place, nodes: Place[]): GraphOutline {
  return {
    entry: nameAt(graph, "entry_node"),
    nodes: nodes.map((node) => ({ id: nameAt(node, "id"), step: textAt(childSpelled(node, "step_ref", "step_id")) })),
    edges: elements(child(graph, "edges")).map((edge) => ({
      from: nameAt(edge, "from"),
      to: nameAt(edge, "to"),
      condition: nameAt(edge, "condition"),
      when: nameAt(edge, "when"),
    })),
    joins: elements(child(graph, "join_nodes")).map((join) => ({
      id: nameAt(join, "id"),
      waitFor: elements(child(join, "wait_for")).map(textAt),
    })),
  };
}
