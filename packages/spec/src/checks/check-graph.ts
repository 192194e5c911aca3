import type { Problem } from "../errors.ts";
import { problemAt } from "../place.ts";
import { quote } from "../wording.ts";
import { danglingNames, repeatedNames } from "./names.ts";
import { valuesOf, type GraphOutline, type Outline } from "./outline.ts";

export function* checkGraph({ graph }: Outline): Iterable<Problem> {
  if (graph === undefined) return;
  const { entry, nodes, edges, joins } = graph;
  const nodeIds = nodes.map((node) => node.id);
  const joinIds = joins.map((join) => join.id);
  const known = new Set(valuesOf(nodeIds));
  const mentions = [
    entry,
    ...edges.flatMap(({ from, to }) => [from, to]),
    ...joins.flatMap(({ id, waitFor }) => [id, ...waitFor]),
  ];

  yield* repeatedNames(nodeIds, "Give each node its own id.");
  yield* danglingNames(mentions, known, "node");
  yield* repeatedNames(joinIds, 'List each join once, with all that it waits for in its "wait_for".');
  for (const { waitFor } of joins) yield* repeatedNames(waitFor, "List each node once.");
  if (entry !== undefined && known.has(entry.value)) yield* unreachableNodes(graph, entry.value);
}

/** A join's `wait_for` is no way in: a join that no edge leads to never fires. */
function* unreachableNodes({ nodes, edges }: GraphOutline, entry: string): Iterable<Problem> {
  const successors = new Map<string, string[]>();
  for (const { from, to } of edges) {
    if (from === undefined || to === undefined) continue;
    const targets = successors.get(from.value) ?? [];
    targets.push(to.value);
    successors.set(from.value, targets);
  }

  // Iterating a Set also visits what is added on the way.
  const reached = new Set([entry]);
  for (const id of reached) for (const next of successors.get(id) ?? []) reached.add(next);

  for (const { id } of nodes) {
    if (id === undefined || reached.has(id.value)) continue;
    const cause = `No edges lead from the entry node ${quote(entry)} to ${quote(id.value)}.`;
    yield problemAt(id, `${cause} Add an edge to it, or remove the node.`);
  }
}
