import { distances, reversed, type Digraph } from "./digraph.ts";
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

  const roles = implied.map((joins, node): JoinRole => {
    return { join: ranks.get(node), impliedJoins: [...joins].map((join) => lookUp(ranks, join)), reaches: [] };
  });
  const sources = reversed(paths);
  for (const [join, rank] of ranks) {
    for (const node of distances(sources, at(sources, join)).keys()) at(roles, node).reaches.push(rank);
  }
  for (const role of roles) role.reaches.push(ranked.length);

  const joins = ranked.map((node): PlannedJoin => {
    const listed = [...new Set(lookUp(waitFor, node))];
    return { node, positions: new Map(listed.map((source, position) => [source, position])) };
  });
  return { joins: [...joins, { node: undefined, positions: new Map() }], roles };
}
