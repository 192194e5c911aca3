import { components, reversed, type Digraph } from "./digraph.ts";
import { at, lookUp, type PlannedJoin, type PlannedNode } from "./plan.ts";
import { rankNodes } from "./rank.ts";

export type JoinRole = Pick<PlannedNode, "join" | "impliedJoins" | "reaches">;

/** Ranks the joins and works out what each node is to them. `waitFor` maps each join's node to its listed nodes. */
export function planJoins(
  graph: Digraph,
  entry: number,
  waitFor: ReadonlyMap<number, readonly number[]>,
): { joins: PlannedJoin[]; roles: JoinRole[] } {
  const implied = graph.map(() => new Set<number>());
  for (const [join, listed] of waitFor) {
    for (const node of listed) if (!at(graph, node).includes(join)) at(implied, node).add(join);
  }
  const paths = graph.map((targets, node) => [...targets, ...at(implied, node)]);
  const ranked = waitFor.size > 1 ? rankNodes(paths, entry).filter((node) => waitFor.has(node)) : [...waitFor.keys()];
  const ranks = new Map(ranked.map((node, rank) => [node, rank]));

  const reached = joinsReached(paths, ranks);
  const roles = implied.map((joins, node): JoinRole => {
    const impliedJoins = [...joins].map((join) => lookUp(ranks, join));
    return { join: ranks.get(node), impliedJoins, reaches: lookUp(reached, node) };
  });

  const joins = ranked.map((node): PlannedJoin => {
    const listed = [...new Set(lookUp(waitFor, node))];
    return { node, positions: new Map(listed.map((source, position) => [source, position])) };
  });
  return { joins: [...joins, { node: undefined, positions: new Map() }], roles };
}

/** The ranks to which each node has a path, that of the run's end included. The nodes of a loop share one list. */
function joinsReached(graph: Digraph, ranks: ReadonlyMap<number, number>): Map<number, readonly number[]> {
  const allRanks = [...ranks.values(), ranks.size];
  const reached = new Map<number, readonly number[]>();
  for (const component of components(graph, reversed(graph), [...graph.keys()]).toReversed()) {
    const isReached = new Uint8Array(allRanks.length);
    for (const next of new Set(component.flatMap((node) => at(graph, node)))) {
      isReached[ranks.get(next) ?? ranks.size] = 1;
      for (const rank of reached.get(next) ?? []) isReached[rank] = 1;
    }
    const reaches = allRanks.filter((rank) => isReached[rank] === 1 || rank === ranks.size);
    for (const node of component) reached.set(node, reaches);
  }
  return reached;
}
