import { DelayedError, Worker, type Job } from "bullmq";
import type { Redis } from "ioredis";
import { PREFIX, type ErrorListener } from "./connect.ts";
import { countCrashes, note } from "./crash-log.ts";
import { QUEUE_NAME, type TaskJob } from "./job.ts";

/** A BullMQ worker fills its free slots one round trip at a time, so a process runs several. */
const MAX_FETCHERS = 8;
const SLOTS_PER_FETCHER = 64;

export interface Delivery {
  job: TaskJob;
  /** How often a worker died while it ran this job's step. */
  crashes: number;
  /** Await it just before the step. A crash while the job was merely in hand is not held against it. */
  begin: () => Promise<void>;
  /** When it was first ready to be taken. */
  readySince: number;
}

/** Handing a job back counts as neither an attempt nor a crash. */
export type Verdict = { kind: "done" } | { kind: "hand_back"; delayMs: number };

export interface ConsumeOptions {
  concurrency: number;
  /** How long a silent worker keeps its jobs. */
  leaseMs: number;
  handle: (delivery: Delivery) => Promise<Verdict>;
  onError: ErrorListener;
}

export interface Consumer {
  /** Takes no more jobs, and resolves when those in hand are done or handed back. */
  drain(): Promise<unknown>;
  close(): Promise<unknown>;
}

export function consume(redis: Redis, { concurrency, leaseMs, handle, onError }: ConsumeOptions): Consumer {
  const inHand = new Map<string | undefined, Job<TaskJob>>();

  /** A worker that lives to see its lock lost did not crash, and says so, if the job is still there. */
  function giveAlibis(jobIds: (string | undefined)[]): void {
    void Promise.allSettled(jobIds.flatMap((id) => inHand.get(id) ?? []).map((job) => note(job, "survived")));
  }

  async function process(worker: Pick<Worker, "getBackend">, job: Job<TaskJob>, token?: string): Promise<void> {
    // A job may come back to the process that lost its lock before that has noticed.
    if (inHand.has(job.id)) giveAlibis([job.id]);
    inHand.set(job.id, job);
    const hasStalled = job.stalledCounter > 0;
    let isNoted = false;
    async function begin(): Promise<void> {
      isNoted = hasStalled;
      // This fails if Redis has lost the job, and the step is worth running all the same.
      if (isNoted) await note(job, "began").catch(onError);
    }

    try {
      const crashes = hasStalled ? await countCrashes(worker, job) : 0;
      const readySince = Math.max(job.timestamp, job.data.dueAt);
      const verdict = await handle({ job: job.data, crashes, begin, readySince });
      if (verdict.kind === "done") return;
      if (isNoted) await note(job, "survived");
      await job.moveToDelayed(Date.now() + verdict.delayMs, token);
      throw new DelayedError();
    } finally {
      if (inHand.get(job.id) === job) inHand.delete(job.id);
    }
  }

  const fetchers = Math.min(MAX_FETCHERS, Math.ceil(concurrency / SLOTS_PER_FETCHER));
  const workers = Array.from({ length: fetchers }, (_, place) => {
    const worker: Worker<TaskJob, void> = new Worker(QUEUE_NAME, (job, token) => process(worker, job, token), {
      connection: redis,
      prefix: PREFIX,
      concurrency: Math.floor((concurrency + place) / fetchers),
      lockDuration: leaseMs,
      stalledInterval: Math.ceil(leaseMs / 3),
      // The engine decides when a task has crashed too often, and records it.
      maxStalledCount: Number.MAX_SAFE_INTEGER,
      runRetryDelay: 1000,
      removeOnComplete: { count: 0 },
      removeOnFail: { count: 0 },
    });
    return worker.on("error", onError).on("lockRenewalFailed", giveAlibis);
  });

  return {
    drain: () => Promise.all(workers.map((worker) => worker.pause())),
    close: () => Promise.all(workers.map((worker) => worker.close(true))),
  };
}
