import { setTimeout as sleep } from "node:timers/promises";
import { isConnected, takeTurn } from "@drover/queue";
import {
  cancelNextPage,
  foldTallies,
  presumeLostCallsSpent,
  readAdmitted,
  retireWorkers,
  type RunHead,
} from "@drover/store";
import type { Backend } from "../backend/backend.ts";
import { Duty } from "./duty.ts";
import { resumeRun } from "./resume-run.ts";

const RESUMED_AT_ONCE = 200;

/**
 * Finds admitted runs that lack a job, because Redis lost it or a process died before adding it, and resumes them. It
 * compares counts in Redis, so a healthy run's rows are not read, and renews the frontiers that it looks at.
 */
export function startSweeper(backend: Backend): { stop: () => Promise<void> } {
  const { db, persist, redis, settings, log } = backend;

  const cancelling: Duty = new Duty("Cancelling a batch", log, async () => {
    if (await persist(() => cancelNextPage(db))) cancelling.request();
  });

  const duty = new Duty("The sweep", log, async () => {
    if (!isConnected(redis) || !(await takeTurn(redis, "sweep", 0.9 * settings.sweepMs))) return;
    await persist(() => Promise.all([foldTallies(db), retireWorkers(db), presumeLostCallsSpent(db)]));
    cancelling.request();
    const suspects = await lackingJobs(backend, await persist(() => readAdmitted(db)));
    if (suspects.length === 0) return;

    // A run lacks a job for an instant at its admission and at each fork, so it takes two looks.
    await sleep(settings.sweepMs / 10);
    const stranded = await lackingJobs(backend, suspects);
    let resumed = 0;
    for (let from = 0; from < stranded.length; from += RESUMED_AT_ONCE) {
      const some = stranded.slice(from, from + RESUMED_AT_ONCE);
      const results = await Promise.all(some.map((head) => resumeRun(backend, keyOf(head)).catch(failed(head))));
      resumed += results.filter((result) => result === "resumed").length;
    }
    if (resumed > 0) log.info({ runs: resumed }, "Runs that lacked a job were resumed from Postgres");
  });

  const failed = (head: RunHead) => (error: unknown) =>
    log.error({ err: error, runId: head.id }, "A run could not be resumed");

  const timer = setInterval(duty.request, settings.sweepMs);
  duty.request();
  return {
    async stop() {
      clearInterval(timer);
      await Promise.all([duty.stop(), cancelling.stop()]);
    },
  };
}

async function lackingJobs({ queue, coordinator, planOf }: Backend, heads: RunHead[]): Promise<RunHead[]> {
  if (heads.length === 0) return [];
  // One job for each live task. A run that has lost its frontier cannot have enough.
  async function jobsNeeded(head: RunHead): Promise<number> {
    const plan = await planOf(head.planHash).catch(() => undefined);
    if (plan?.singleLine) return 1;
    const [live] = await Promise.all([coordinator.liveTasks(keyOf(head)), coordinator.renew(keyOf(head))]);
    return Math.max(1, live ?? Infinity);
  }
  const [present, needed] = await Promise.all([queue.countJobs(heads.map(keyOf)), Promise.all(heads.map(jobsNeeded))]);
  return heads.filter((_, place) => (present[place] ?? 0) < (needed[place] ?? 0));
}

function keyOf({ id, generation }: RunHead) {
  return { runId: id, generation };
}
