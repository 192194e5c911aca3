import { addUsage, at, NO_USAGE, type Task, type Usage } from "@drover/core";
import { hasEnded, type StepPlace } from "@drover/spec";
import type { StoredAttempt } from "@drover/store";
import type { RunRecord } from "./run-record.ts";

/** One task of a run, as its steps and its trace both show it. */
export interface Visit {
  task: Task;
  place: StepPlace;
  rows: StoredAttempt[];
  /** The row that ended it. */
  final: StoredAttempt | undefined;
  usage: Usage;
}

const STATUSES = { completed: "Completed", failed: "Failed", skipped: "Skipped" } as const;

/** The tasks that have a row, parents first, and then those that are on their first attempt or queued for it. */
export function visitsOf({ run, plan, rows, replayed }: RunRecord): Visit[] {
  const byTask = new Map<string, { task: Task; rows: StoredAttempt[] }>();
  for (const row of rows) {
    if (!byTask.get(row.task.id)?.rows.push(row)) byTask.set(row.task.id, { task: row.task, rows: [row] });
  }
  const isUnderWay = !hasEnded(run.status) && run.status !== "Pending";
  for (const { task } of isUnderWay && replayed.kind === "open" ? replayed.open : []) {
    if (!byTask.has(task.id)) byTask.set(task.id, { task, rows: [] });
  }
  const readyAt = ({ parents }: Task) =>
    parents.reduce((time, id) => Math.max(time, byTask.get(id)?.rows.at(-1)?.finishedAt ?? 0), run.createdAt.getTime());

  return [...byTask.values()].map(({ task, rows: own }, index) => {
    const last = own.at(-1);
    const isReopened = last?.decision.kind === "fail" && last.generation < run.generation;
    const final = last?.decision.kind === "continue" || isReopened ? undefined : last;
    const unfinished = hasEnded(run.status) ? "Cancelled" : "InProgress";
    const startedAt = own[0]?.startedAt ?? readyAt(task);
    const node = at(plan.nodes, task.node);
    const place: StepPlace = {
      step_index: index,
      step_id: at(plan.steps, node.step).id,
      node_id: node.id,
      task_id: task.id,
      status: !final ? unfinished : final.decision.kind === "proceed" ? STATUSES[final.decision.as] : "Failed",
      attempts:
        1 + own.filter(({ error }, row) => error && error.code !== "RateLimited" && row < own.length - 1).length,
      started_at: new Date(startedAt).toISOString(),
      completed_at: final ? new Date(final.finishedAt).toISOString() : null,
      duration_ms: final ? final.finishedAt - startedAt : null,
    };
    return { task, place, rows: own, final, usage: own.map(({ usage }) => usage).reduce(addUsage, NO_USAGE) };
  });
}
