import { expect } from "vitest";
import type { RunHandle } from "../support/api-handle.ts";
import type { Fleet } from "../support/fleet.ts";
import type { ScriptedTools } from "../support/scripted-tools.ts";
import { until } from "../support/until.ts";

/**
 * For a worker whose jobs must come back soon after it dies. A busy machine may cost it a lease while it lives, which
 * repeats nothing as long as it is the only worker.
 */
export const SHORT_LEASE = { DROVER_LEASE_SECONDS: "0.8" };

/** For a test of a repair that must not be the sweeper's. */
export const NO_SWEEP = { DROVER_SWEEP_SECONDS: "3600" };

const RUN_ID = /[0-9a-f]{8}-[0-9a-f]{4}-/;

/** Every key that belongs to some run, and every job that the queue lists. */
async function runDataIn({ redis }: Fleet): Promise<string[]> {
  const found = await Promise.all([
    redis.keys("*"),
    redis.lrange("{drover}:tasks:wait", 0, -1),
    redis.lrange("{drover}:tasks:active", 0, -1),
    redis.zrange("{drover}:tasks:delayed", "0", "-1"),
  ]);
  return found.flat().filter((name) => RUN_ID.test(name));
}

export async function expectRedisToEmpty(fleet: Fleet): Promise<void> {
  await expect.poll(() => runDataIn(fleet)).toEqual([]);
}

export function frontierOf({ redis }: Fleet, run: RunHandle) {
  return redis.hgetall(`{drover}:run:${run.id}.0`);
}

/** The key of the lock on a run's only job, once a worker holds it. */
export function untilLocked({ redis }: Fleet, run: RunHandle) {
  return until(async () => (await redis.keys(`*${run.id}*:lock`))[0]);
}

export function untilRecorded(run: RunHandle, stepId: string) {
  return until(async () => (await run.steps()).some((step) => step.step_id === stepId && step.status === "Completed"));
}

export function callCounts({ calls }: ScriptedTools): Record<string, number> {
  const counts: Record<string, number> = {};
  for (const { args } of calls) counts[args.step] = (counts[args.step] ?? 0) + 1;
  return counts;
}

export function itemsOf(count: number) {
  return Array.from({ length: count }, (_, place) => ({ input: `item ${place}` }));
}

export async function expectAllToComplete(runs: RunHandle[]): Promise<void> {
  const settled = await Promise.all(runs.map((run) => run.untilSettled()));
  expect(settled.filter(({ status }) => status !== "Completed")).toEqual([]);
}

export function times<Value>(count: number, make: () => Promise<Value>): Promise<Value[]> {
  return Promise.all(Array.from({ length: count }, make));
}
