import { at, lookUp, type Plan } from "../plan/plan.ts";
import { compareArrivals, handOff, type Arrival } from "./handoff.ts";
import { taskAt, type Task } from "./task.ts";

/** Where a run stands. The coordinator keeps this in Redis, and a replay of the run's rows makes it anew. */
export interface Frontier {
  live: Map<string, Task>;
  /** The arrivals that each join holds, by its rank. */
  held: Map<number, Arrival[]>;
  /** The tasks opened so far, by node. */
  visits: Map<number, number>;
}

export type Advance =
  | { kind: "ready"; tasks: Task[] }
  /** The run is over. `leaves` are the tasks that led nowhere, in the order of their nodes. */
  | { kind: "end"; leaves: string[] }
  | { kind: "loop_guard"; node: number };

export function frontierAt(task: Task): Frontier {
  return { live: new Map([[task.id, task]]), held: new Map(), visits: new Map([[task.node, 1]]) };
}

/**
 * Takes a finished task off the frontier and opens what follows. Whatever the order in which tasks are retired, the
 * same tasks open with the same parents.
 *
 * A join that holds arrivals fires, taking them all, when no live task and no earlier-ranked join that holds arrivals
 * has a path to it. If they are all implied, no branch chose to go there, and they are dropped instead.
 */
export function retire(plan: Plan, frontier: Frontier, task: Task, to: readonly number[]): Advance {
  const { live, held, visits } = frontier;
  const { successors: opened, arrivals } = handOff(plan, task, to);
  live.delete(task.id);
  for (const successor of opened) live.set(successor.id, successor);
  for (const arrival of arrivals) {
    if (!held.get(arrival.join)?.push(arrival)) held.set(arrival.join, [arrival]);
  }

  const holders: number[] = [];
  for (const rank of [...held.keys()].toSorted((a, b) => a - b)) {
    const { node } = at(plan.joins, rank);
    if (isAwaited(plan, rank, live.values(), holders)) {
      if (node !== undefined) holders.push(node);
      continue;
    }
    const taken = lookUp(held, rank).toSorted(compareArrivals);
    const parents = taken.map(({ taskId }) => taskId);
    held.delete(rank);
    if (node === undefined) return { kind: "end", leaves: parents };
    if (taken.every(({ implied }) => implied)) continue;
    const fired = taskAt(node, parents, 1 + taken.reduce((deepest, { depth }) => Math.max(deepest, depth), 0));
    live.set(fired.id, fired);
    opened.push(fired);
  }

  for (const { node } of opened) {
    const count = (visits.get(node) ?? 0) + 1;
    if (count > plan.maxVisits) return { kind: "loop_guard", node };
    visits.set(node, count);
  }
  return { kind: "ready", tasks: opened };
}

function isAwaited(plan: Plan, rank: number, live: Iterable<Task>, holders: number[]): boolean {
  const hasPath = (node: number) => at(plan.nodes, node).reaches.includes(rank);
  for (const { node } of live) if (hasPath(node)) return true;
  return holders.some(hasPath);
}
