import { distances, reversed } from "../plan/digraph.ts";
import { lookUp, type Plan, type PlannedNode } from "../plan/plan.ts";

/**
 * What the stub model answers at a router, so that an offline run finds its way to an end: the last label that leads
 * forward. Leaving a loop is better than ending the branch, and that is better than staying in the loop.
 */
export function stubLabel(plan: Plan, node: PlannedNode): string | undefined {
  const hasWayOut = node.edges.some(({ on, test }) => on !== "failure" && ["always", "otherwise"].includes(test.kind));
  if (!node.isRouter || hasWayOut) return undefined;

  const place = plan.nodes.indexOf(node);
  const graph = plan.nodes.map(({ edges }) => edges.flatMap(({ to }) => to ?? []));
  const leadsBack = distances(reversed(graph), [place]);
  const depth = distances(graph, [plan.entry]);
  const labels = node.edges.flatMap(({ on, test, to }) =>
    on !== "failure" && test.kind === "label" ? [{ label: test.label, to }] : [],
  );
  const best =
    labels.findLast(({ to }) => to !== undefined && !leadsBack.has(to)) ??
    labels.findLast(({ to }) => to === undefined) ??
    labels.findLast(({ to }) => to !== undefined && lookUp(depth, to) > lookUp(depth, place)) ??
    labels.at(-1);
  return best?.label;
}
