import {
  isGuard,
  parseExpression,
  parsePath,
  standbySteps,
  type Edge,
  type Graph,
  type GraphNode,
  type Workflow,
} from "@drover/spec";
import { looseForm } from "../routing/labels.ts";
import { hasCycle } from "./digraph.ts";
import { planJoins } from "./plan-joins.ts";
import { planSteps } from "./plan-steps.ts";
import { at, lookUp, type EdgeTest, type Path, type Plan, type PlannedNode, type PlanSource } from "./plan.ts";
import { mergeReads } from "./reads.ts";

/** `source` must have passed validation. */
export function compile(source: PlanSource): Plan {
  const { workflow, execConfig } = source;
  const graph = workflow.graph ?? chainOf(workflow);
  const steps = planSteps(source);
  const stepPlaces = new Map(steps.map((step, place) => [step.id, place]));
  const nodePlaces = new Map(graph.nodes.map((node, place) => [node.id, place]));
  const placeOf = (nodeId: string) => lookUp(nodePlaces, nodeId);

  const edgesFrom = graph.nodes.map((): Edge[] => []);
  for (const edge of graph.edges) at(edgesFrom, placeOf(edge.from)).push(edge);
  const targets = edgesFrom.map((edges) => edges.flatMap(({ to }) => (to === undefined ? [] : [placeOf(to)])));
  const entry = placeOf(graph.entry_node);
  const waitFor = new Map(graph.join_nodes.map((join) => [placeOf(join.id), join.wait_for.map(placeOf)]));
  const { joins, roles } = planJoins(targets, entry, waitFor);

  const nodes = graph.nodes.map((node, place): PlannedNode => {
    const written = at(edgesFrom, place);
    const edges = written.map((edge) => {
      return { to: edge.to === undefined ? undefined : placeOf(edge.to), on: edge.on, test: planTest(edge) };
    });
    const conditions = new Set(written.filter((edge) => edge.on !== "failure").flatMap((edge) => edge.condition ?? []));
    return {
      id: node.id,
      step: lookUp(stepPlaces, node.step_ref),
      names: stepPlaces.has(node.id) ? [node.step_ref] : [node.step_ref, node.id],
      inputs: node.inputs && planMapping(node.inputs, (key) => [key]),
      outputs: planMapping(node.outputs ?? [], () => []),
      edges,
      edgeReads: mergeReads(edges.flatMap(({ test }) => (test.kind === "expression" ? [test.expression.reads] : []))),
      firstEdgeOnly: node.route === "first",
      isRouter: conditions.size > 1,
      ...at(roles, place),
    };
  });

  return {
    name: workflow.name,
    mode: workflow.execution_mode,
    steps,
    nodes,
    entry,
    joins,
    maxVisits: graph.max_iterations,
    timeoutMs: execConfig.workflow_timeout_secs === undefined ? undefined : execConfig.workflow_timeout_secs * 1000,
    singleLine: nodes.every((node) => !canFork(node) && node.impliedJoins.length === 0) && !hasCycle(targets),
    hasGates: steps.some((step) => step.gate !== undefined),
  };
}

/** A linear workflow is the graph that chains its steps. */
function chainOf(workflow: Workflow): Graph {
  const standby = standbySteps(workflow);
  const ids = workflow.steps
    .filter((step) => !standby.has(step.id))
    .toSorted((a, b) => a.order - b.order)
    .map((step) => step.id);
  return {
    entry_node: at(ids, 0),
    nodes: ids.map((id) => ({ id, step_ref: id })),
    edges: ids.slice(1).map((to, previous) => ({ from: at(ids, previous), to, on: "success" })),
    join_nodes: [],
    max_iterations: 1,
  };
}

function planTest({ condition, when, otherwise }: Edge): EdgeTest {
  if (otherwise) return { kind: "otherwise" };
  if (when !== undefined) return { kind: "expression", expression: parseExpression(when) };
  if (condition === undefined) return { kind: "always" };
  if (isGuard(condition)) return { kind: "expression", expression: parseExpression(condition) };
  return { kind: "label", label: condition.trim(), loose: looseForm(condition) };
}

function planMapping(mapping: NonNullable<GraphNode["inputs"]>, listed: (key: string) => Path): [string, Path][] {
  if (Array.isArray(mapping)) return mapping.map((key) => [key, listed(key)]);
  return Object.entries(mapping).map(([key, path]) => [key, parsePath(path)]);
}

/** Whether one outcome might lead to two nodes. It errs towards yes, which costs speed and nothing else. */
function canFork({ edges, firstEdgeOnly, outputs }: PlannedNode): boolean {
  if (firstEdgeOnly) return false;
  return ["success", "failure"].some((outcome) => {
    const open = edges.filter(({ on, to }) => to !== undefined && (on === outcome || on === "always"));
    if (new Set(open.map(({ to }) => to)).size <= 1) return false;
    const cases = open.map(({ test }) => (test.kind === "label" ? `=${test.loose}` : test.kind));
    const exclusive = open.every(({ test }) => test.kind === "label" || test.kind === "otherwise");
    return !exclusive || new Set(cases).size < cases.length || outputs.length > 1;
  });
}
