import { createModels, type Models } from "@drover/agents";
import type { Plan } from "@drover/core";
import { connectRedis, Coordinator, Limiter, Signals, TaskQueue, type Redis, type TaskJob } from "@drover/queue";
import { connectPostgres, type Db } from "@drover/store";
import { nanoid } from "nanoid";
import { Recall } from "../scope/recall.ts";
import type { Config, Env, Settings } from "../settings/index.ts";
import { grouped } from "./group.ts";
import { groupStore, type GroupedStore } from "./grouped-store.ts";
import { warnSparingly, type Logger } from "./log.ts";
import { persisting, type Persist } from "./persist.ts";
import { cachePlans } from "./plan-cache.ts";

export interface EngineOptions {
  settings: Settings;
  config: Config;
  env: Env;
  /** Whether the stub model stands in when no provider is configured. */
  stubByDefault: boolean;
  log: Logger;
}

/** What an API process and a worker process both stand on. */
export interface Backend extends Pick<EngineOptions, "settings" | "config" | "log"> {
  processId: string;
  db: Db;
  persist: Persist;
  store: GroupedStore;
  planOf: (hash: string) => Promise<Plan>;
  recall: Recall;
  redis: Redis;
  onRedisError: (error: Error) => void;
  queue: TaskQueue;
  enqueue: (job: TaskJob) => Promise<void>;
  coordinator: Coordinator;
  limiter: Limiter;
  signals: Signals;
  models: Models;
  close: () => Promise<void>;
}

/** The topic on which new or woken runs are announced. A run's own topic is its id. */
export const RUNS_PENDING = "pending";

/** Each sweep renews the frontiers of admitted runs. */
const FRONTIER_LIFETIME_SWEEPS = 20;

/** Whatever a lost signal was about is seen after this long at the latest. */
export function pollMs({ sweepMs }: Settings): number {
  return Math.min(1000, sweepMs);
}

/** Connects lazily, so it succeeds while either store is down. `patienceMs` is how long to wait out an outage. */
export function openBackend(options: EngineOptions, patienceMs: number): Backend {
  const { settings, config, env, stubByDefault, log } = options;
  const models = createModels({
    providers: config.providers,
    defaultModel: settings.defaultModel ?? config.defaultModel,
    env,
    stubByDefault,
    maxReplyBytes: 2 * settings.limits.maxValueBytes + 65_536,
  });

  const closing = new AbortController();
  const db = connectPostgres(settings.databaseUrl, { poolSize: settings.poolSize, queryTimeoutMs: 30_000 });
  const onOutage = warnSparingly(log, "Postgres is unavailable; trying again");
  const persist = persisting({ patienceMs, closed: closing.signal, onOutage });
  const store = groupStore(db, persist);

  const warnOfRedis = warnSparingly(log, "Redis failed a request; runs go on from Postgres");
  const onRedisError = (error: Error) => {
    if (!closing.signal.aborted) warnOfRedis(error);
  };
  const redis = connectRedis(settings.redisUrl, onRedisError);
  const queue = new TaskQueue(redis, onRedisError);
  const signals = new Signals(redis, pollMs(settings), onRedisError);

  return {
    settings,
    config,
    log,
    processId: nanoid(),
    db,
    persist,
    store,
    planOf: cachePlans(store),
    recall: new Recall(store),
    redis,
    onRedisError,
    queue,
    enqueue: grouped((jobs: TaskJob[]) => queue.enqueue(jobs), { blamesAll: () => true }),
    coordinator: new Coordinator(redis, FRONTIER_LIFETIME_SWEEPS * settings.sweepMs),
    limiter: new Limiter(redis),
    signals,
    models,
    async close() {
      closing.abort();
      signals.close();
      redis.disconnect();
      await db.destroy();
    },
  };
}
