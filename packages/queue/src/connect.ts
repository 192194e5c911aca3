import { Redis } from "ioredis";

/** Every key shares this hash tag, so one script may touch any of them. */
export const PREFIX = "{drover}";

export type ErrorListener = (error: Error) => void;

/** A long turn is sent in parts of this size, so that Redis works on the first while this process makes the rest. */
const WRITE_BYTES = 16 * 1024;

/**
 * Sends the commands of one turn of the event loop together. The library's auto-pipelining has the same aim, but
 * builds a pipeline, with a method for each of BullMQ's scripts, for every few commands.
 */
class GroupingRedis extends Redis {
  override sendCommand(...args: Parameters<Redis["sendCommand"]>): unknown {
    const { stream } = this;
    if (this.status === "ready" && stream.writableCorked === 0) {
      stream.cork();
      setImmediate(() => stream.uncork());
    } else if (this.status === "ready" && stream.writableLength >= WRITE_BYTES) {
      stream.uncork();
      stream.cork();
    }
    return super.sendCommand(...args);
  }
}

/** Reconnects for ever. Commands sent meanwhile wait, and unanswered ones are sent again, so all must be repeatable. */
export function connectRedis(url: string, onError: ErrorListener): Redis {
  const redis = new GroupingRedis(url, {
    maxRetriesPerRequest: null,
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
