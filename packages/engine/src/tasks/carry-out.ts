import { awaitsApproval, frontierAt, opening, retire, type Attempt, type Plan, type Task } from "@drover/core";
import type { RunTicket } from "@drover/queue";
import type { Backend } from "../backend/backend.ts";
import { endRun, releaseRun } from "../upkeep/end-run.ts";
import { horizonMs, resumeRun } from "../upkeep/resume-run.ts";

/** Past this many, the run is left to the sweeper. */
const MAX_REBUILDS = 3;

/** Acts on a committed row's decision. Doing so twice, or late, is harmless. */
export async function carryOut(backend: Backend, plan: Plan, run: RunTicket, attempt: Attempt): Promise<void> {
  const { task, seq, decision } = attempt;
  switch (decision.kind) {
    case "proceed":
      return advance(backend, plan, run, task, decision.to);
    case "continue": {
      const { progress, dueAt } = decision;
      const isLongWait = awaitsApproval(decision) || dueAt > Date.now() + horizonMs(backend.settings);
      if (isLongWait) await resumeRun(backend, run);
      else await backend.enqueue({ run, task, seq: seq + 1, progress, dueAt });
      return;
    }
    case "fail":
      return releaseRun(backend, plan, run);
  }
}

async function advance(
  backend: Backend,
  plan: Plan,
  run: RunTicket,
  task: Task,
  to: number[],
  tries = 1,
): Promise<void> {
  const next = plan.singleLine
    ? retire(plan, frontierAt(task), task, to)
    : await backend.coordinator.retire(run, plan, task, to);

  if (next.kind === "unknown") {
    // Asked again afterwards: a rival rebuild may have won with rows from before this one.
    const isResumed = (await resumeRun(backend, run)) === "resumed";
    if (isResumed && tries < MAX_REBUILDS) await advance(backend, plan, run, task, to, tries + 1);
  } else if (next.kind !== "ready") {
    await endRun(backend, plan, run, next, task.depth);
  } else if (next.tasks.length === 0 && plan.hasGates) {
    // All that is left may be waiting for people.
    await resumeRun(backend, run);
  } else {
    await Promise.all(next.tasks.map((ready) => backend.enqueue({ run, ...opening(plan, ready) })));
  }
}
