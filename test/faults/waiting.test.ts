import { expect } from "vitest";
import { testWithFleet } from "../support/fleet.ts";
import { chain, fanOut, retrying, toolStep } from "../support/workflows.ts";
import { callCounts, expectAllToComplete, expectRedisToEmpty, itemsOf, NO_SWEEP, times } from "./inspect.ts";

/** The window then has room for four runs. */
const test = testWithFleet({ workers: 0, env: { DROVER_CONCURRENCY: "2" } });

const DAY_MS = 86_400_000;

test("runs that wait for people leave the window and Redis, and outlive every process", async ({ fleet, tools }) => {
  const worker = await fleet.startWorker(NO_SWEEP);
  const gated = fanOut([toolStep("send", { hitl: { approval_key: "send", timeout_seconds: DAY_MS / 1000 } }), "log"]);
  const { batch_id } = await fleet.client.batches.submit({ ...gated, items: itemsOf(12) });

  await expect.poll(() => fleet.client.batches.get(batch_id)).toMatchObject({ counts: { interrupted: 12 } });
  await expectRedisToEmpty(fleet);
  expect(await fleet.run(chain("other"))).toMatchObject({ status: "Completed" });

  await worker.kill("SIGKILL");
  await fleet.redis.flushall();
  const [api] = await Promise.all([fleet.startApi(), fleet.startWorker(NO_SWEEP)]);
  const { runs } = await api.client.runs.list({ batch_id });
  await Promise.all(runs.map(({ run_id }) => api.runOf(run_id).approve("send")));

  await expect.poll(() => api.client.batches.get(batch_id)).toMatchObject({ counts: { completed: 12 } });
  expect(callCounts(tools)).toEqual({ split: 12, send: 12, log: 12, join: 12, other: 1 });
});

test("runs in a long back-off leave the window and Redis", async ({ fleet }) => {
  await fleet.startWorker();
  const failing = toolStep("down", { tool: "fail", ...retrying(2, DAY_MS) });

  const runs = await times(12, () => fleet.submit(fanOut([failing, "log"])));

  await expect.poll(() => fleet.sql("select from runs where status = 'Retrying'")).toHaveLength(runs.length);
  await expectRedisToEmpty(fleet);
  expect(await fleet.run(chain("other"))).toMatchObject({ status: "Completed" });
});

test("a parked back-off ends by itself, though Redis was emptied meanwhile", async ({ fleet, tools }) => {
  await fleet.startWorker({ DROVER_SWEEP_SECONDS: "0.1" });
  tools.hold("flaky");
  const run = await fleet.submit(chain(toolStep("flaky", retrying(2, 2000))));

  (await tools.untilCalled("flaky")).fail("Not yet");
  await expectRedisToEmpty(fleet);
  await fleet.redis.flushall();
  tools.release("flaky");

  await expectAllToComplete([run]);
  expect(await run.steps()).toMatchObject([{ attempts: 2 }]);
});

test("the frontier of a run that is at work is kept for as long as it takes", async ({ fleet, tools }) => {
  await fleet.startWorker();
  tools.hold("a", "b");
  const run = await fleet.submit(fanOut(["a", "b"]));
  await tools.untilCalled("a");
  const key = `{drover}:run:${run.id}.0`;
  const [token, firstEnd] = await Promise.all([fleet.redis.hget(key, "token"), fleet.redis.pexpiretime(key)]);

  await expect.poll(() => fleet.redis.pexpiretime(key)).toBeGreaterThan(firstEnd);

  expect(await fleet.redis.hget(key, "token")).toBe(token);
});
