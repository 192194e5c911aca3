import { shareWindow } from "@drover/core";
import { isConnected } from "@drover/queue";
import { admitRuns, readLanes, type RunHead } from "@drover/store";
import { RUNS_PENDING, type Backend } from "../backend/backend.ts";
import { assessLane } from "./assess-lane.ts";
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
  let topUpAfterJobs = Infinity;
  let jobsDone = 0;

  const duty: Duty = new Duty("Admission", log, async () => {
    jobsDone = 0;
    if (!isConnected(redis)) return;
    const { lanes: rows, capacity } = await persist(() => readLanes(db));
    const lanes = await Promise.all(rows.map((row) => assessLane(backend, row, capacity)));
    const turns = new Map(lanes.map(({ id, turn }) => [id, turn]));
    const grants = shareWindow(lanes, Math.max(RUNS_PER_SLOT * capacity, ownPart), ownPart);
    const guarded = grants.map((grant) => ({ ...grant, turn: turns.get(grant.lane) }));
    const admitted = grants.length === 0 ? [] : await persist(() => admitRuns(db, guarded));

    // A rival took the turn, and may have seen less room than there is.
    if (admitted.length === 0 && guarded.some(({ turn }) => turn !== undefined)) duty.request();

    const reviewAfterRuns = lanes.reduce((runs, lane) => Math.min(runs, lane.reviewAfterRuns ?? Infinity), Infinity);
    // This worker sees only its own part of the jobs that end.
    topUpAfterJobs = (reviewAfterRuns * settings.concurrency) / Math.max(capacity, settings.concurrency);
    await Promise.all(admitted.map((head) => start(backend, head)));
  });
  const stopListening = signals.listen(RUNS_PENDING, duty.request);

  return {
    request: duty.request,
    noteJobDone() {
      if (++jobsDone >= topUpAfterJobs) duty.request();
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
