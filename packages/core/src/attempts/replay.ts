import { frontierAt, retire, type Advance, type Frontier } from "../joins/frontier.ts";
import { entryTask } from "../joins/task.ts";
import type { Plan } from "../plan/plan.ts";
import { awaitsApproval, opening, type Attempt, type OpenTask } from "./attempt.ts";

/** The part of a row that steers the run. */
export type Decided = Pick<Attempt, "seq" | "generation" | "startedAt" | "finishedAt" | "decision"> & {
  task: { id: string };
};

export type Replayed =
  | { kind: "open"; open: OpenTask[]; frontier: Frontier; retired: string[] }
  | Exclude<Advance, { kind: "ready" }>;

/** Where a run's rows leave it. The rows may come in any order. */
export function replay(plan: Plan, rows: readonly Decided[]): Replayed {
  const latest = new Map<string, Decided>();
  for (const row of rows) if (row.seq > (latest.get(row.task.id)?.seq ?? -1)) latest.set(row.task.id, row);

  const entry = entryTask(plan);
  const frontier = frontierAt(entry);
  const tasks = [entry];
  const open: OpenTask[] = [];
  const retired: string[] = [];
  for (const task of tasks) {
    const row = latest.get(task.id);
    if (!row) {
      open.push(opening(plan, task));
    } else if (row.decision.kind === "continue") {
      open.push({ task, seq: row.seq + 1, progress: row.decision.progress, dueAt: row.decision.dueAt });
    } else if (row.decision.kind === "fail") {
      // A fatal row ends its run, so only a redrive acts on this: the task starts afresh.
      open.push(opening(plan, task, row.seq + 1));
    } else {
      const advance = retire(plan, frontier, task, row.decision.to);
      if (advance.kind !== "ready") return advance;
      retired.push(task.id);
      tasks.push(...advance.tasks);
    }
  }
  return { kind: "open", open, frontier, retired };
}

/**
 * When the workflow's time is up. The clock starts with the generation's first step and stands still while anyone is
 * being asked for approval. Undefined if there is no limit or the clock has not started.
 */
export function deadlineOf(plan: Plan, rows: readonly Decided[], generation: number, now: number): number | undefined {
  const current = rows.filter((row) => row.generation === generation);
  if (plan.timeoutMs === undefined || current.length === 0) return undefined;
  const startedAt = current.reduce((earliest, row) => Math.min(earliest, row.startedAt), Infinity);

  const starts = new Map(rows.map((row) => [`${row.task.id}.${row.seq}`, row.startedAt]));
  const waits = rows
    .filter(({ decision }) => decision.kind === "continue" && awaitsApproval(decision))
    .map((row) => ({ from: row.finishedAt, until: starts.get(`${row.task.id}.${row.seq + 1}`) ?? now }))
    .toSorted((a, b) => a.from - b.from);

  let [pausedMs, countedUntil] = [0, startedAt];
  for (const { from, until } of waits) {
    pausedMs += Math.max(0, until - Math.max(from, countedUntil));
    countedUntil = Math.max(countedUntil, until);
  }
  return startedAt + plan.timeoutMs + pausedMs;
}
