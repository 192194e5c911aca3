import { Queue } from "bullmq";
import type { Redis } from "ioredis";
import { PREFIX, type ErrorListener } from "./connect.ts";
import { jobIdOf, QUEUE_NAME, runKeyIn, runKeyOf, type RunKey, type TaskJob } from "./job.ts";

export class TaskQueue {
  readonly #queue: Queue<TaskJob>;

  constructor(redis: Redis, onError: ErrorListener) {
    this.#queue = new Queue<TaskJob>(QUEUE_NAME, {
      connection: redis,
      prefix: PREFIX,
      skipVersionCheck: true,
      streams: { events: { maxLen: 0 } },
    }).on("error", onError);
  }

  async enqueue(jobs: readonly TaskJob[]): Promise<void> {
    const now = Date.now();
    await this.#queue.addBulk(
      jobs.map((job) => ({
        name: "task",
        data: job,
        opts: {
          jobId: jobIdOf(job),
          ...(job.dueAt > now && { delay: job.dueAt - now }),
          ...(job.run.express && { lifo: true }),
        },
      })),
    );
  }

  /** How many jobs each run has, waiting, delayed or active, at one instant. */
  async countJobs(runs: readonly RunKey[]): Promise<number[]> {
    const counts = new Map<string, number>();
    for (const jobId of await this.#queue.getRanges(["wait", "active", "delayed"], 0, -1)) {
      const key = runKeyIn(jobId);
      counts.set(key, (counts.get(key) ?? 0) + 1);
    }
    return runs.map((run) => counts.get(runKeyOf(run)) ?? 0);
  }
}
