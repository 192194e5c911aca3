import { Queue, Worker } from "bullmq";
import manifest from "../../../package.json" with { type: "json" };
import { type Contender, countdown, type Site } from "../contender.ts";
import { freshValkey } from "../servers.ts";
import { stepsPerRun } from "../workloads.ts";

const CONCURRENCY = 200;
const JOBS_PER_ADD = 1000;

/** A ceiling, not an engine: one no-op job for each step of a run, in no order and with nothing recorded. */
export async function startBareBullMq(site: Site): Promise<Contender> {
  const valkey = await freshValkey(site);
  const connection = { url: valkey.url };
  const queue = new Queue<string>("noop", { connection, defaultJobOptions: { removeOnComplete: true } });
  site.stops.defer(() => queue.close());
  const steps = stepsPerRun(site.workload.shape);

  async function run(ids: string[]) {
    const jobs = ids.flatMap((data) => Array.from({ length: steps }, () => ({ name: "noop", data })));
    for (let from = 0; from < jobs.length; from += JOBS_PER_ADD) {
      await queue.addBulk(jobs.slice(from, from + JOBS_PER_ADD));
    }

    const jobsSeen = new Map<string, number>();
    const count = async ({ data }: { data: string }) => void jobsSeen.set(data, (jobsSeen.get(data) ?? 0) + 1);
    const completed = countdown(jobs.length);
    const worker = new Worker<string>("noop", count, { connection, concurrency: CONCURRENCY });
    worker.on("completed", completed.tick).on("error", site.fail);
    await completed.done;
    return async () => {
      await worker.close();
      return ids.map((id) => jobsSeen.get(id));
    };
  }
  return { versions: { BullMQ: manifest.dependencies.bullmq, ...valkey.versions }, run, expectedResult: steps };
}
