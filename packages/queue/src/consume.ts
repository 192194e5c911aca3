import { DelayedError, Worker, type Job } from "bullmq";
import type { Redis } from "ioredis";
import { PREFIX, type ErrorListener } from "./connect.ts";
import { QUEUE_NAME, type TaskJob } from "./job.ts";

/** A BullMQ worker fills its free slots one round trip at a time, so a process runs several. */
const MAX_FETCHERS = 8;
const SLOTS_PER_FETCHER = 64;
const ALIBI_MS = 3_600_000;

export interface Delivery {
  job: TaskJob;
  /** How often a worker died while it held this job. */
  crashes: number;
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
  const alibiKey = (jobId: string | undefined) => `${PREFIX}:alibi:${jobId}`;

  /** BullMQ counts every lost lock as a stall. A worker that lives to see its lock lost did not crash, and says so. */
  function giveAlibis(jobIds: string[]) {
    const alibis = redis.pipeline();
    for (const job of jobIds.flatMap((id) => inHand.get(id) ?? [])) {
      alibis.sadd(alibiKey(job.id), job.attemptsStarted).pexpire(alibiKey(job.id), ALIBI_MS);
    }
    alibis.exec().catch(onError);
  }

  async function process(job: Job<TaskJob>, token?: string): Promise<void> {
    inHand.set(job.id, job);
    try {
      const crashes = job.stalledCounter && Math.max(0, job.stalledCounter - (await redis.scard(alibiKey(job.id))));
      const verdict = await handle({ job: job.data, crashes, readySince: Math.max(job.timestamp, job.data.dueAt) });
      if (verdict.kind === "done") return;
      await job.moveToDelayed(Date.now() + verdict.delayMs, token);
      throw new DelayedError();
    } finally {
      inHand.delete(job.id);
    }
  }

  const fetchers = Math.min(MAX_FETCHERS, Math.ceil(concurrency / SLOTS_PER_FETCHER));
  const workers = Array.from({ length: fetchers }, (_, place) => {
    const worker = new Worker<TaskJob, void>(QUEUE_NAME, process, {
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
