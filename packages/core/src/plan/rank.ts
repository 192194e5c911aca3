import { components, distances, reversed, type Digraph } from "./digraph.ts";
import { at } from "./plan.ts";

/**
 * Orders the nodes so that, of two joins that can reach each other, the one that belongs to the current pass of a
 * loop comes before the one that begins the next. Components go in topological order; within one, the node that
 * closes the loop goes last and the rest are ranked in the same way.
 */
export function rankNodes(graph: Digraph, start: number): number[] {
  const sources = reversed(graph);
  const targets = graph.map((nodes) => [...new Set(nodes)]);
  const distance = distances(graph, [start]);

  function closingNode(component: number[]): number {
    const inside = new Set(component);
    const isEntry = (node: number) => node === start || at(sources, node).some((source) => !inside.has(source));
    const entries = new Set(component.filter(isEntry));
    const claim = (node: number) =>
      entries.size === 1 ? Number(entries.has(node)) : at(targets, node).filter((to) => entries.has(to)).length;
    const candidates = component
      .map((node) => ({ node, claim: claim(node), distance: distance.get(node) ?? graph.length }))
      .toSorted((a, b) => b.claim - a.claim || a.distance - b.distance || a.node - b.node);
    return at(candidates, 0).node;
  }

  const lastFirst: number[] = [];
  const pending = components(graph, sources, [...graph.keys()]);
  for (let component = pending.pop(); component; component = pending.pop()) {
    const last = closingNode(component);
    lastFirst.push(last);
    const rest = component.filter((node) => node !== last);
    pending.push(...components(graph, sources, rest));
  }
  return lastFirst.toReversed();
}
