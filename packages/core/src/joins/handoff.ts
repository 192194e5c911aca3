import { at, type Plan } from "../plan/plan.ts";
import { taskAt, type Task } from "./task.ts";

export interface Arrival {
  /** The join's rank. */
  join: number;
  taskId: string;
  depth: number;
  /** The source's position in `wait_for`. Unlisted sources come after, by node. */
  position: number;
  /** The join waits for the source, but no edge was there to take. */
  implied: boolean;
}

/** What a finished task leaves behind. */
export interface Handoff {
  successors: Task[];
  arrivals: Arrival[];
}

/** `to` holds the nodes that the task's edges led to. A task that leads nowhere arrives at the end of the run. */
export function handOff(plan: Plan, task: Task, to: readonly number[]): Handoff {
  const successors: Task[] = [];
  const arrivals: Arrival[] = [];
  function arrive(join: number, implied: boolean) {
    const { positions } = at(plan.joins, join);
    const position = positions.get(task.node) ?? positions.size + task.node;
    arrivals.push({ join, taskId: task.id, depth: task.depth, position, implied });
  }

  for (const node of to) {
    const { join } = at(plan.nodes, node);
    if (join === undefined) successors.push(taskAt(node, [task.id], task.depth + 1));
    else arrive(join, false);
  }
  for (const join of at(plan.nodes, task.node).impliedJoins) arrive(join, true);
  if (to.length === 0) arrive(plan.joins.length - 1, false);
  return { successors, arrivals };
}

export function compareArrivals(a: Arrival, b: Arrival): number {
  return a.position - b.position || a.depth - b.depth || (a.taskId < b.taskId ? -1 : 1);
}
