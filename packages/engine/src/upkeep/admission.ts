import { shareWindow } from "@drover/core";
import { isConnected } from "@drover/queue";
import { admitRuns, readLanes, type RunHead } from "@drover/store";
import { RUNS_PENDING, type Backend } from "../backend/backend.ts";
import { Duty } from "./duty.ts";
import { launchRun } from "./launch-run.ts";
import { resumeRun } from "./resume-run.ts";

/** For each slot, one run at work and one ready behind it. */
const RUNS_PER_SLOT = 2;

export interface Admission {
  request: () => void;
  /** Call it for each job that ends. While there is a backlog, the window is topped up well before it runs dry. */
  noteJobDone: () => void;
  stop: () => Promise<void>;
}

/**
 * Moves runs from Postgres to Redis, within a window sized to the fleet. Workers do not lock each other out, so a
 * frozen one stalls nobody. Each admits at most its own part of the window in a round, which bounds the overshoot.
 */
export function startAdmission(backend: Backend): Admission {
  const { db, persist, redis, signals, settings, log } = backend;
  const ownPart = RUNS_PER_SLOT * settings.concurrency;
  let hasBacklog = false;
  let jobsDone = 0;

  const duty = new Duty("Admission", log, async () => {
    jobsDone = 0;
    if (!isConnected(redis)) return;
    const { lanes, capacity } = await persist(() => readLanes(db));
    const grants = shareWindow(lanes, Math.max(RUNS_PER_SLOT * capacity, ownPart), ownPart);
    const admitted = grants.length === 0 ? [] : await persist(() => admitRuns(db, grants));
    hasBacklog = lanes.reduce((total, { pending }) => total + pending, 0) > admitted.length;
    await Promise.all(admitted.map((head) => start(backend, head)));
  });
  const stopListening = signals.listen(RUNS_PENDING, duty.request);

  return {
    request: duty.request,
    noteJobDone() {
      if (hasBacklog && ++jobsDone >= settings.concurrency / 2) duty.request();
    },
    stop() {
      stopListening();
      return duty.stop();
    },
  };
}

async function start(backend: Backend, { id: runId, generation, planHash, admissions }: RunHead): Promise<void> {
  if (admissions === 1) await launchRun(backend, await backend.planOf(planHash), { runId, generation, planHash });
  else await resumeRun(backend, { runId, generation });
}
