import { setTimeout as sleep } from "node:timers/promises";
import { consume, evictionPolicy } from "@drover/queue";
import { DroverError } from "@drover/spec";
import { pendingMigrations } from "@drover/store";
import { openBackend, type Backend, type EngineOptions } from "./backend/backend.ts";
import { Meter } from "./metering/meter.ts";
import { whyCannotExecute, type NotReady } from "./readiness.ts";
import { openToolbox } from "./steps/toolbox.ts";
import { JobHandler } from "./tasks/job-handler.ts";
import { startAdmission } from "./upkeep/admission.ts";
import { startHeartbeat } from "./upkeep/heartbeat.ts";
import { startSweeper } from "./upkeep/sweeper.ts";

/** How long handing back, and then closing, may take after the grace period, should a store not answer. */
const PARTING_MS = 1000;

export interface RunningExecutor {
  whyNotReady: () => Promise<NotReady | undefined>;
  /** Takes no more jobs, gives those in hand the grace period, and hands the rest back. */
  stop: () => Promise<void>;
}

/** Waits for both stores, then takes jobs, admits and sweeps until it is stopped. */
export async function startExecutor(options: EngineOptions): Promise<RunningExecutor> {
  const toolbox = await openToolbox(options.config);
  const backend = openBackend(options, Infinity);
  const { redis, settings, onRedisError } = backend;
  await checkStores(backend).catch(async (error: unknown) => {
    await backend.close();
    throw error;
  });

  const handler = new JobHandler({ ...backend, toolbox, meter: new Meter(backend) });
  const heartbeat = await startHeartbeat(backend);
  const admission = startAdmission(backend);
  const sweeper = startSweeper(backend);
  const consumer = consume(redis, {
    concurrency: settings.concurrency,
    leaseMs: settings.leaseMs,
    handle: (delivery) => handler.handle(delivery).finally(admission.noteJobDone),
    onError: onRedisError,
  });
  admission.request();

  return {
    whyNotReady: () => whyCannotExecute(backend),
    async stop() {
      const drained = Promise.allSettled([consumer.drain(), admission.stop(), sweeper.stop(), heartbeat.stop()]);
      await within(settings.shutdownGraceMs, drained);
      handler.giveUpAll();
      await within(PARTING_MS, drained);
      await within(PARTING_MS, Promise.allSettled([consumer.close(), backend.close()]));
    },
  };
}

async function checkStores({ db, persist, redis }: Backend): Promise<void> {
  const pending = await persist(() => pendingMigrations(db));
  if (pending.length > 0) {
    throw new DroverError(
      "InvalidSettings",
      `Postgres lacks the migrations ${pending.join(", ")}. Run \`drover migrate up\`.`,
    );
  }
  const policy = await evictionPolicy(redis);
  if (policy !== undefined) {
    const cause = `Redis is set to evict keys (maxmemory-policy ${policy}), which would drop parts of the queue.`;
    throw new DroverError("InvalidSettings", `${cause} Set maxmemory-policy to noeviction.`);
  }
}

async function within(limitMs: number, work: Promise<unknown>): Promise<void> {
  const done = new AbortController();
  await Promise.race([work, sleep(limitMs, undefined, { signal: done.signal })]).finally(() => done.abort());
}
