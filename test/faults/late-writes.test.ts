import { expect } from "vitest";
import { testWithFleet } from "../support/fleet.ts";
import { chain, fanOut, retrying, toolStep } from "../support/workflows.ts";
import { callCounts, expectRedisToEmpty, NO_SWEEP } from "./inspect.ts";

const test = testWithFleet({ workers: 0, env: NO_SWEEP });

test.for([
  { shape: "a chain", workflow: chain("last") },
  { shape: "a graph", workflow: fanOut(["a", "b"], { joinInto: "last" }) },
])("the completion of $shape does not overwrite a cancel", async ({ workflow }, { fleet, tools }) => {
  const proxy = await fleet.proxyToPostgres();
  await fleet.startWorker({ DATABASE_URL: proxy.url });
  const trap = proxy.holdRequest(/Completed/);
  const run = await fleet.submit(workflow);
  const commit = await trap.untilHeld();

  await run.cancel();
  commit.release();
  await expectRedisToEmpty(fleet);

  const cancelled = await run.get();
  expect(cancelled.status).toBe("Cancelled");
  expect(cancelled.result).toBeUndefined();

  // What was paid for is kept all the same.
  await run.redrive();
  expect(await run.untilSettled()).toMatchObject({ status: "Completed", result: { output: "last" } });
  expect(tools.callsFor("last")).toHaveLength(1);
});

test.for([
  { failure: "fatal failure", fields: {} },
  { failure: "failure with a retry left", fields: retrying(2) },
])("an old worker's $failure does not stop a redriven run", async ({ fields }, { fleet, tools }) => {
  const proxy = await fleet.proxyToPostgres();
  const old = await fleet.startWorker({ DATABASE_URL: proxy.url, DROVER_CONCURRENCY: "1" });
  tools.hold("a");
  const run = await fleet.submit(chain(toolStep("a", fields), "b"));
  const first = await tools.untilCalled("a");
  const trap = proxy.holdRequest(/the old failure/);
  first.fail("the old failure");
  const commit = await trap.untilHeld();

  await run.cancel();
  await run.redrive();
  await fleet.startWorker();
  const second = await tools.untilCalled("a", 2);
  commit.release();
  await old.kill("SIGTERM");
  tools.release("a");

  expect(await run.untilSettled()).toMatchObject({ status: "Completed", result: { output: "b" } });
  await expectRedisToEmpty(fleet);
  expect(await run.events("AttemptAbandoned")).toHaveLength(1);
  expect(second.idempotencyKey).toBe(first.idempotencyKey);
  expect(tools.callsFor("b")).toHaveLength(1);
});

test.for([
  { order: "before it is admitted again", otherWorkers: 0 },
  { order: "after it is admitted again", otherWorkers: 1 },
])("a run that was approved a moment ago is not parked $order", async ({ otherWorkers }, { fleet, tools }) => {
  const proxy = await fleet.proxyToPostgres();
  // With one connection, the worker can admit nothing while its parking is held.
  const parker = await fleet.startWorker({ DATABASE_URL: proxy.url, DROVER_POOL_SIZE: "1", DROVER_CONCURRENCY: "1" });
  const trap = proxy.holdRequest(/set status = given\.status/);
  tools.hold("send");
  const run = await fleet.submit(chain(toolStep("send", { hitl: { approval_key: "send" } })));
  const parking = await trap.untilHeld();

  await run.approve("send");
  if (otherWorkers > 0) await fleet.startWorker().then(() => tools.untilCalled("send"));
  parking.release();
  await (otherWorkers > 0 ? parker.kill("SIGTERM") : tools.untilCalled("send"));

  expect(await run.get()).toMatchObject({ status: "Running" });
  tools.release("send");
  await run.untilStatus("Completed");
  expect(callCounts(tools)).toEqual({ send: 1 });
});
