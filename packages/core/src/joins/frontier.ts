import { at, lookUp, type Plan } from "../plan/plan.ts";
import { compareArrivals, handOff, type Arrival } from "./handoff.ts";
import { taskAt, type Task } from "./task.ts";

/** Where a run stands. The coordinator keeps this in Redis, and a replay of the run's rows makes it anew. */
export interface Frontier {
  live: Map<string, Task>;
  /** The number of live tasks at each node that has any. The plan bounds its size, however many tasks there are. */
  occupied: Map<number, number>;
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
  const frontier: Frontier = {
    live: new Map(),
    occupied: new Map(),
    held: new Map(),
    visits: new Map([[task.node, 1]]),
  };
  enter(frontier, task);
  return frontier;
}

/**
 * Takes a finished task off the frontier and opens what follows. Whatever the order in which tasks are retired, the
 * same tasks open with the same parents.
 *
 * A join that holds arrivals fires, taking them all, when no live task and no earlier-ranked join that holds arrivals
 * has a path to it. If they are all implied, no branch chose to go there, and they are dropped instead.
 *
 * Going through the joins in rank order takes care of the earlier ones: each has either just become a live task, or
 * waits for one, which then has a path to all that the join has a path to.
 */
export function retire(plan: Plan, frontier: Frontier, task: Task, to: readonly number[]): Advance {
  const { held, visits } = frontier;
  const { successors: opened, arrivals } = handOff(plan, task, to);
  leave(frontier, task);
  for (const successor of opened) enter(frontier, successor);
  for (const arrival of arrivals) {
    if (!held.get(arrival.join)?.push(arrival)) held.set(arrival.join, [arrival]);
  }

  const freed = freedJoins(plan, frontier, task);
  for (const rank of freed) {
    const { node } = at(plan.joins, rank);
    const taken = lookUp(held, rank).toSorted(compareArrivals);
    const parents = taken.map(({ taskId }) => taskId);
    held.delete(rank);
    if (node === undefined) return { kind: "end", leaves: parents };
    if (taken.every(({ implied }) => implied)) continue;
    const fired = taskAt(node, parents, 1 + taken.reduce((deepest, { depth }) => Math.max(deepest, depth), 0));
    enter(frontier, fired);
    opened.push(fired);
    for (const awaited of at(plan.nodes, node).reaches) freed.delete(awaited);
  }

  for (const { node } of opened) {
    const count = (visits.get(node) ?? 0) + 1;
    if (count > plan.maxVisits) return { kind: "loop_guard", node };
    visits.set(node, count);
  }
  return { kind: "ready", tasks: opened };
}

/** Only a join to which the retired task had a path can have been freed by it. They come in rank order. */
function freedJoins(plan: Plan, { occupied, held }: Frontier, retired: Task): Set<number> {
  const freed = new Set(at(plan.nodes, retired.node).reaches.filter((rank) => held.has(rank)));
  for (const node of occupied.keys()) {
    if (freed.size === 0) break;
    for (const rank of at(plan.nodes, node).reaches) freed.delete(rank);
  }
  return freed;
}

function enter({ live, occupied }: Frontier, task: Task): void {
  live.set(task.id, task);
  occupied.set(task.node, (occupied.get(task.node) ?? 0) + 1);
}

function leave({ live, occupied }: Frontier, task: Task): void {
  live.delete(task.id);
  const others = lookUp(occupied, task.node) - 1;
  if (others > 0) occupied.set(task.node, others);
  else occupied.delete(task.node);
}
