import { Redis } from "ioredis";

/** Every key shares this hash tag, so one script may touch any of them. */
export const PREFIX = "{drover}";

export type ErrorListener = (error: Error) => void;

/** Reconnects for ever. Commands sent meanwhile wait, and unanswered ones are sent again, so all must be repeatable. */
export function connectRedis(url: string, onError: ErrorListener): Redis {
  const redis = new Redis(url, {
    maxRetriesPerRequest: null,
    enableAutoPipelining: true,
    retryStrategy: (attempts) => Math.min(attempts * 100, 1000),
    // A network that goes silent leaves the socket open. BullMQ blocks for 10 s at the most.
    socketTimeout: 15_000,
  });
  return redis.on("error", onError);
}

export function isConnected(redis: Redis): boolean {
  return redis.status === "ready";
}

/** The policy under which this server would drop keys when full, if it would. */
export async function evictionPolicy(redis: Redis): Promise<string | undefined> {
  const policy = /^maxmemory_policy:(\S+)/m.exec(await redis.info("memory"))?.[1];
  return policy === "noeviction" ? undefined : policy;
}

/** True for one caller in each period, so that a duty which any worker may do is not done by all. */
export async function takeTurn(redis: Redis, duty: string, periodMs: number): Promise<boolean> {
  return (await redis.set(`${PREFIX}:turn:${duty}`, "", "PX", Math.ceil(periodMs), "NX")) === "OK";
}
