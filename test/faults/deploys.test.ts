import { expect } from "vitest";
import { testWithFleet } from "../support/fleet.ts";
import { until } from "../support/until.ts";
import { chain, toolStep } from "../support/workflows.ts";
import { callCounts, SHORT_LEASE } from "./inspect.ts";

const test = testWithFleet({ workers: 0 });

test("a draining worker saves its short step, hands back its long one, and takes no more", async ({ fleet, tools }) => {
  // With a lease this long, only a job that is handed back can reach the successor.
  const leaving = await fleet.startWorker({ DROVER_SHUTDOWN_GRACE_SECONDS: "3", DROVER_LEASE_SECONDS: "3600" });
  tools.hold("short", "long");
  const [short, long] = await Promise.all([fleet.submit(chain("short", "next")), fleet.submit(chain("long"))]);
  const [, first] = await Promise.all([tools.untilCalled("short"), tools.untilCalled("long")]);

  leaving.signal("SIGTERM");
  await leaving.untilPrinted(/Stopping/);
  tools.release("short");

  expect(await leaving.ended).toMatchObject({ code: 0, stdout: expect.not.stringContaining("Gave up") });
  expect(callCounts(tools)).toEqual({ short: 1, long: 1 });
  await until(() => first.aborted);

  tools.release("long");
  await fleet.startWorker();
  expect(await short.untilSettled()).toMatchObject({ status: "Completed" });
  expect(await long.untilSettled()).toMatchObject({ status: "Completed" });
  expect(await long.steps()).toMatchObject([{ attempts: 1 }]);
  expect(callCounts(tools)).toEqual({ short: 1, next: 1, long: 2 });
  expect(tools.callsFor("long")[1].idempotencyKey).toBe(first.idempotencyKey);
});

test("a worker that cannot reach Redis still saves its short step and exits", async ({ fleet, tools }) => {
  const proxy = await fleet.proxyToRedis();
  const leaving = await fleet.startWorker({ ...SHORT_LEASE, DROVER_SHUTDOWN_GRACE_SECONDS: "1", REDIS_URL: proxy.url });
  tools.hold("short", "long");
  const [short, long] = await Promise.all([fleet.submit(chain("short")), fleet.submit(chain("long"))]);
  await Promise.all([tools.untilCalled("short"), tools.untilCalled("long")]);

  proxy.goDown();
  tools.release("short");
  await short.untilStatus("Completed");

  expect(await leaving.kill("SIGTERM")).toMatchObject({ code: 0, stdout: expect.not.stringContaining("Gave up") });
  tools.release("long");
  await fleet.startWorker(SHORT_LEASE);
  expect(await long.untilSettled()).toMatchObject({ status: "Completed" });
  expect(await long.steps()).toMatchObject([{ attempts: 1 }]);
  expect(callCounts(tools)).toEqual({ short: 1, long: 2 });
});

test("a worker that lacks a tool hands the task to one that has it", async ({ fleet, tools }) => {
  await fleet.startWorker({ TEST_WITHOUT_TOOL: "remote" });
  const run = await fleet.submit(chain(toolStep("old", { tool: "echo" }), "new"));
  await until(() => fleet.redis.zcard("{drover}:tasks:delayed"));

  const upgraded = await fleet.startWorker();

  expect(await run.untilSettled()).toMatchObject({ status: "Completed" });
  expect(await run.steps()).toMatchObject([{ attempts: 1 }, { attempts: 1 }]);
  expect(tools.calls).toMatchObject([{ pid: upgraded.pid }]);
});
