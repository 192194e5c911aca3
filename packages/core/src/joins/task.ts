import { hash } from "node:crypto";
import type { Plan } from "../plan/plan.ts";

/** One visit to one node in a run. */
export interface Task {
  id: string;
  node: number;
  /** The number of tasks on the longest line that leads here. */
  depth: number;
  /** The tasks that it follows; at a join, in the order of their arrivals. */
  parents: string[];
}

/** The id depends on the ancestry alone, never on timing, so every replay finds the same ids. `retire.lua` agrees. */
export function taskAt(node: number, parents: string[], depth: number): Task {
  return { id: hash("sha1", `${node}:${parents.join(",")}`).slice(0, 20), node, depth, parents };
}

export function entryTask(plan: Plan): Task {
  return taskAt(plan.entry, [], 0);
}
