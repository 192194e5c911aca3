import type { Expression, Json } from "@drover/spec";
import type { PlannedEdge, PlannedNode } from "../plan/plan.ts";
import { matchLabels } from "./labels.ts";

export type Routed = { kind: "completed"; output: Json } | { kind: "skipped" } | { kind: "failed" };

export type Routing =
  /** `to` is empty when the edges taken all end the branch, or when the node has none. */
  | { kind: "taken"; to: number[] }
  /** No edge that is open to this outcome was true. */
  | { kind: "unmatched" };

/** Where a task leads. A node is entered once, however many of the edges to it are true. */
export function route(node: PlannedNode, outcome: Routed, holds: (expression: Expression) => boolean): Routing {
  const closed = outcome.kind === "failed" ? "success" : "failure";
  const open = node.edges.filter(({ on }) => on !== closed);
  if (open.length === 0 && outcome.kind !== "failed") return { kind: "taken", to: [] };

  const labelled = new Set(outcome.kind === "completed" ? matchLabels(node, open, outcome.output) : []);
  const isTrue = (edge: PlannedEdge) =>
    edge.test.kind === "always" ||
    labelled.has(edge) ||
    (edge.test.kind === "expression" && holds(edge.test.expression));
  const isOtherwise = ({ test }: PlannedEdge) => test.kind === "otherwise";

  let taken: PlannedEdge[];
  if (node.firstEdgeOnly) {
    const first = open.find(isTrue) ?? open.find(isOtherwise);
    taken = first ? [first] : [];
  } else {
    taken = open.filter(isTrue);
    if (taken.every(({ test }) => test.kind === "always")) taken.push(...open.filter(isOtherwise));
  }
  if (taken.length === 0) return { kind: "unmatched" };
  return { kind: "taken", to: [...new Set(taken.flatMap(({ to }) => to ?? []))] };
}
