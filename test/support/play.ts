import { hash } from "node:crypto";
import { entryTask, frontierAt, retire, route } from "@drover/core";
import type { Advance, Decided, Finished, Frontier, Plan, Task } from "@drover/core";
import * as fc from "fast-check";

/** Which of the live tasks finishes next. A number seeds a random choice. */
export type Order = "oldest" | "newest" | number;
export const orders: fc.Arbitrary<Order> = fc.oneof(fc.constantFrom("oldest", "newest"), fc.nat(), fc.nat());

/** The nodes that a task leads to. */
export type Choose = (task: Task) => number[];

export interface Move {
  task: Task;
  to: number[];
  advance: Advance;
  /** The same object at every move: it is right only until the next is drawn. */
  frontier: Frontier;
}

/** A number below `bound` that depends on `causes` alone. */
export function roll(bound: number, ...causes: unknown[]): number {
  return hash("md5", causes.join(), "buffer").readUInt32BE() % bound;
}

/** Routes as a run does. Whether an expression is true depends on the task's id, and so never on the order. */
export function byLuck(plan: Plan, luck: number): Choose {
  return (task) => {
    let asked = 0;
    const holds = () => roll(5, luck, task.id, asked++) < 2;
    const routing = route(plan.nodes[task.node], { kind: "completed", output: null }, holds);
    return routing.kind === "taken" ? routing.to : [];
  };
}

/** Runs a plan on the pure core, one retirement at a time, until it is over or no task is live. */
export function* play(plan: Plan, choose: Choose, order: Order = "oldest"): Generator<Move> {
  const live = [entryTask(plan)];
  const frontier = frontierAt(live[0]);
  for (let moves = 0; live.length > 0; moves++) {
    const place = order === "oldest" ? 0 : order === "newest" ? -1 : roll(live.length, order, moves);
    const task = live.splice(place, 1)[0];
    const to = choose(task);
    const advance = retire(plan, frontier, task, to);
    yield { task, to, advance, frontier };
    if (advance.kind !== "ready") return;
    live.push(...advance.tasks);
  }
}

/** The row that a task leaves when its first attempt succeeds. */
export function rowOf(plan: Plan, { task, to }: Pick<Move, "task" | "to">): Finished & Decided {
  const decision = { kind: "proceed", as: "completed", to } as const;
  const { step } = plan.nodes[task.node];
  return { task, seq: 0, generation: 0, step, startedAt: 0, finishedAt: 0, decision, error: undefined, outputBytes: 2 };
}
