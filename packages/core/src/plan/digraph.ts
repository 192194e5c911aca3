import { at } from "./plan.ts";

/** For each node, the nodes that its edges lead to. */
export type Digraph = readonly (readonly number[])[];

export function reversed(graph: Digraph): Digraph {
  const sources = graph.map((): number[] => []);
  for (const [from, targets] of graph.entries()) for (const to of targets) at(sources, to).push(from);
  return sources;
}

/** The number of edges from the nearest of `starts` to each node that they reach. */
export function distances(graph: Digraph, starts: readonly number[]): Map<number, number> {
  const found = new Map(starts.map((start) => [start, 0]));
  for (const [node, distance] of found) {
    for (const next of at(graph, node)) if (!found.has(next)) found.set(next, distance + 1);
  }
  return found;
}

/** The strongly connected components among `nodes`, in topological order (Kosaraju's algorithm). */
export function components(graph: Digraph, sources: Digraph, nodes: readonly number[]): number[][] {
  const claim = onceEach(graph, nodes);
  const found: number[][] = [];
  for (const root of finishingOrder(graph, nodes).toReversed()) {
    if (!claim(root)) continue;
    const component = [root];
    for (const node of component) {
      for (const source of at(sources, node)) if (claim(source)) component.push(source);
    }
    found.push(component);
  }
  return found;
}

export function hasCycle(graph: Digraph): boolean {
  const loopsOnItself = graph.some((targets, node) => targets.includes(node));
  return loopsOnItself || components(graph, reversed(graph), [...graph.keys()]).length < graph.length;
}

function finishingOrder(graph: Digraph, nodes: readonly number[]): number[] {
  const claim = onceEach(graph, nodes);
  const finished: number[] = [];
  for (const root of nodes) {
    const stack = claim(root) ? [{ node: root, edge: 0 }] : [];
    for (let top = stack.at(-1); top; top = stack.at(-1)) {
      const next = at(graph, top.node)[top.edge++];
      if (next === undefined) {
        finished.push(top.node);
        stack.pop();
      } else if (claim(next)) {
        stack.push({ node: next, edge: 0 });
      }
    }
  }
  return finished;
}

/** True the first time that it is asked about one of `nodes`. Ranking asks millions of times, too often for a `Set`. */
function onceEach(graph: Digraph, nodes: readonly number[]): (node: number) => boolean {
  const unclaimed = new Uint8Array(graph.length);
  for (const node of nodes) unclaimed[node] = 1;
  return (node) => {
    const isFirst = unclaimed[node] === 1;
    unclaimed[node] = 0;
    return isFirst;
  };
}
