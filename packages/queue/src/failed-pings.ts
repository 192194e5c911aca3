import type { Redis } from "ioredis";
import { PREFIX } from "./connect.ts";

/** Longer than a call that was in flight at the time is likely to last. */
const KEPT_MS = 3_600_000;

export async function noteFailedPing(redis: Redis, model: string, now: number): Promise<void> {
  await redis.set(keyOf(model), now, "PX", KEPT_MS);
}

/** Whether any worker's ping to this model has failed since that time. */
export async function hasPingFailed(redis: Redis, model: string, since: number): Promise<boolean> {
  return Number(await redis.get(keyOf(model))) >= since;
}

function keyOf(model: string): string {
  return `${PREFIX}:failed-ping:${model}`;
}
