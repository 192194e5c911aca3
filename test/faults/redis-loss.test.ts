import type { Redis } from "ioredis";
import { expect } from "vitest";
import { testWithFleet } from "../support/fleet.ts";
import { until } from "../support/until.ts";
import { chain, fanOut, graph, retrying, toolStep } from "../support/workflows.ts";
import {
  callCounts,
  expectAllToComplete,
  expectRedisToEmpty,
  frontierOf,
  NO_SWEEP,
  SHORT_LEASE,
  times,
  untilRecorded,
} from "./inspect.ts";

const test = testWithFleet({ workers: 0 });

test("runs that are queued, backing off and half-way through a join outlive Redis's data", async ({ fleet, tools }) => {
  // At this pace of sweeping, a back-off of a few seconds waits in Redis, and its run is not parked.
  const env = { DROVER_SWEEP_SECONDS: "2" };
  const first = await fleet.startWorker({ ...env, DROVER_CONCURRENCY: "400" });
  tools.hold("slow", "flaky");
  const joining = await times(30, () => fleet.submit(fanOut(["quick", "slow"])));
  const backingOff = await times(30, () => fleet.submit(chain("before", toolStep("flaky", retrying(2, 4000)))));
  await Promise.all([tools.untilCalled("slow", 30), tools.untilCalled("flaky", 30)]);
  await Promise.all(joining.map((run) => untilRecorded(run, "quick")));
  for (const call of tools.callsFor("flaky")) call.fail("Not yet");
  await until(async () => (await fleet.sql("select from attempts where error is not null")).length === 30);
  await first.kill("SIGKILL");
  const queued = await times(40, () => fleet.submit(chain("queued")));

  await fleet.redis.flushall();
  const retriesBefore = tools.callsFor("flaky").length - 30;
  tools.release("slow", "flaky");
  await fleet.startWorker(env);

  await expectAllToComplete([...joining, ...backingOff, ...queued]);
  await expectRedisToEmpty(fleet);
  const once = { split: 30, quick: 30, join: 30, before: 30, queued: 40 };
  expect(callCounts(tools)).toEqual({ ...once, slow: 60, flaky: 60 + retriesBefore });
  expect(tools.callsFor("join").map(({ args }) => args.previous)).toEqual(joining.map(() => ["quick", "slow"]));
});

test("the first branch to finish after Redis is emptied does not take itself for the last", async ({
  fleet,
  tools,
}) => {
  await fleet.startWorker(NO_SWEEP);
  tools.hold("a", "b", "c");
  const run = await fleet.submit(fanOut(["a", "b", "c"]));
  await Promise.all(["a", "b", "c"].map((step) => tools.untilCalled(step)));

  await fleet.redis.flushall();
  tools.release("a");
  await expect.poll(() => frontierOf(fleet, run)).toMatchObject({ live: "2" });
  tools.release("b", "c");

  expect(await run.untilSettled()).toMatchObject({ status: "Completed" });
  await expectRedisToEmpty(fleet);
  expect(callCounts(tools)).toEqual({ split: 1, a: 1, b: 1, c: 1, join: 1 });
  expect(tools.callsFor("join")[0].args.previous).toEqual(["a", "b", "c"]);
});

test("a slow rebuild does not undo a branch that finished meanwhile", async ({ fleet, tools }) => {
  await fleet.startWorker(NO_SWEEP);
  tools.hold("a", "b");
  const run = await fleet.submit(fanOut(["a", "b"]));
  await Promise.all([tools.untilCalled("a"), tools.untilCalled("b")]);
  const proxy = await fleet.proxyToRedis();
  const trap = proxy.holdRequest(/\[\["token",/);

  await fleet.redis.flushall();
  const rebuilder = await fleet.startWorker({ REDIS_URL: proxy.url });
  const staleInstall = await trap.untilHeld();
  tools.release("a");
  const { token } = await until(() => frontierOf(fleet, run).then((frontier) => frontier.live === "1" && frontier));
  staleInstall.release();
  await rebuilder.untilPrinted(/resumed from Postgres/);

  expect(await frontierOf(fleet, run)).toMatchObject({ token, live: "1" });
  tools.release("b");
  expect(await run.untilSettled()).toMatchObject({ status: "Completed" });
  await expectRedisToEmpty(fleet);
  expect(callCounts(tools)).toMatchObject({ split: 1, a: 1, join: 1 });
});

test("Redis may fall back to an older snapshot", async ({ fleet, tools }) => {
  await fleet.startWorker(SHORT_LEASE);
  const workflow = graph(["split", "a", "b", "join", "last"], {
    edges: ["split -> a -> join -> last", "split -> b -> join"],
    joins: { join: ["a", "b"] },
  });
  tools.hold("a", "b", "last");
  const [ended, advanced] = await times(2, () => fleet.submit(workflow));
  await Promise.all([tools.untilCalled("a", 2), tools.untilCalled("b", 2)]);
  const fallBack = await snapshot(fleet.redis);

  const unheardOf = await fleet.submit(workflow);
  tools.release("a", "b");
  await tools.untilCalled("last", 3);
  for (const call of tools.callsFor("last")) if (call.runId === ended.id) call.reply("last");
  await ended.untilStatus("Completed");
  await fallBack();
  tools.release("last");

  await expectAllToComplete([ended, advanced, unheardOf]);
  await expectRedisToEmpty(fleet);
  expect(callCounts(tools)).toEqual({ split: 3, a: 3, b: 3, join: 3, last: 3 });
});

/** Copies every key at one instant, and returns the way to put that copy in place of everything. */
async function snapshot(redis: Redis) {
  const script = `
    local copy = {}
    for n, key in ipairs(redis.call("KEYS", "*")) do copy[n] = { key, redis.call("PTTL", key), redis.call("DUMP", key) } end
    return copy`;
  const copy = (await redis.callBuffer("eval", script, 0)) as [Buffer, number, Buffer][];
  return () => {
    const restore = redis.multi().flushall();
    for (const [key, ttlMs, value] of copy) restore.restore(key, ttlMs < 0 ? 0 : ttlMs + 1, value);
    return restore.exec();
  };
}
