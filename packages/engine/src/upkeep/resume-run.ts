import { awaitsApproval, deadlineOf, replay, type OpenTask } from "@drover/core";
import { runKeyOf, type RunKey } from "@drover/queue";
import { hasEnded } from "@drover/spec";
import type { Backend } from "../backend/backend.ts";
import { coalescing } from "../backend/overlap.ts";
import type { Settings } from "../settings/index.ts";
import { endRun, releaseRun } from "./end-run.ts";

export type Resumption = "resumed" | "parked" | "over";

const coalesce = coalescing<Resumption>();

/**
 * A task that is due later than this has no job. Its run is parked or, while other branches keep it busy, comes up at
 * every sweep, which enqueues the task when its time is near.
 */
export function horizonMs({ sweepMs }: Settings): number {
  return 3 * sweepMs;
}

/**
 * Makes Redis agree with Postgres about one run: replays its rows, then ends it, parks it, or restores its frontier and
 * gives each open task a job. It is safe at any moment, on any worker, and beside itself.
 */
export function resumeRun(backend: Backend, run: RunKey): Promise<Resumption> {
  return coalesce(runKeyOf(run), () => resume(backend, run));
}

async function resume(backend: Backend, { runId, generation }: RunKey): Promise<Resumption> {
  const { store, coordinator, settings } = backend;
  const run = { runId, generation };
  // The head and the token are read before the rows. Whatever happens later changes one of them, and so voids the
  // parking or the frontier that is based on these rows.
  const head = await store.readHead(runId);
  if (!head || hasEnded(head.status) || head.generation !== generation) return "over";
  // It was set aside while one of its branches was still at work. Its next admission resumes it.
  if (head.status === "Pending") return "parked";
  const plan = await backend.planOf(head.planHash);
  const token = plan.singleLine ? undefined : await coordinator.token(run);
  const rows = await store.readHistory(runId);

  const replayed = replay(plan, rows);
  if (replayed.kind !== "open") {
    await endRun(backend, plan, run, replayed, rows.at(-1)?.task.depth ?? 0);
    return "over";
  }

  const now = Date.now();
  const { open } = replayed;
  const isNear = ({ dueAt }: OpenTask) => dueAt <= now + horizonMs(settings);
  if (open.every((task) => (awaitsApproval(task) ? task.dueAt > now : !isNear(task)))) {
    const status = open.some(awaitsApproval) ? "Interrupted" : "Retrying";
    const wakeAt = open.reduce((earliest, { dueAt }) => Math.min(earliest, dueAt), Infinity);
    if (await store.parkRun({ head, status, wakeAt })) await releaseRun(backend, plan, run);
    return "parked";
  }

  if (token !== undefined) await coordinator.install(run, plan, replayed, token);
  const deadlineAt = (time: number) => deadlineOf(plan, rows, generation, time);
  const ticket = { ...run, planHash: head.planHash, deadline: deadlineAt(now) };
  const jobs = open.filter(isNear).map((task) => {
    // An approval's job runs at its expiry, and the workflow's clock stands still until then.
    return {
      ...task,
      run: awaitsApproval(task) ? { ...ticket, deadline: deadlineAt(Math.max(now, task.dueAt)) } : ticket,
    };
  });
  await Promise.all(jobs.map(backend.enqueue));
  return "resumed";
}
