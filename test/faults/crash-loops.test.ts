import { expect } from "vitest";
import { testWithFleet, type Fleet } from "../support/fleet.ts";
import { until } from "../support/until.ts";
import { chain, toolStep } from "../support/workflows.ts";
import { expectAllToComplete, expectRedisToEmpty, SHORT_LEASE, times, untilLocked } from "./inspect.ts";

const test = testWithFleet({ workers: 0 });

const MAX_CRASHES = 5;

/**
 * Leaves Redis as it would be a lease after the last worker died. A lease short enough to wait for could also run out
 * under a living worker, which would then not be charged with its crash.
 */
async function expireLeases({ redis }: Fleet): Promise<void> {
  for (const id of await redis.lrange("{drover}:tasks:active", 0, -1)) {
    await redis.multi().del(`{drover}:tasks:${id}:lock`).sadd("{drover}:tasks:stalled", id).exec();
  }
  await redis.del("{drover}:tasks:stalled-check");
}

test("a task that keeps killing its worker fails, and the long tasks beside it complete", async ({ fleet, tools }) => {
  tools.hold("innocent", "culprit");
  const innocents = await times(4, () => fleet.submit(chain("innocent")));
  const culprit = await fleet.submit(chain(toolStep("culprit", { tool: "crash" })));

  // The worst case: every innocent is running at each crash, for as long as Drover lets them share a worker.
  for (let crash = 1; crash < MAX_CRASHES; crash++) {
    const worker = await fleet.startWorker();
    await tools.untilCalled("innocent", crash * innocents.length);
    (await tools.untilCalled("culprit", crash)).reply(null);
    await worker.ended;
    await expireLeases(fleet);
  }
  tools.release("innocent", "culprit");
  await fleet.spawn(["worker"]).ended;
  await expireLeases(fleet);
  await fleet.startWorker();

  expect(await culprit.untilSettled()).toMatchObject({ error: { code: "WorkerCrashed", step_id: "culprit" } });
  expect(tools.callsFor("culprit")).toHaveLength(MAX_CRASHES);
  await expectAllToComplete(innocents);
  await expectRedisToEmpty(fleet);
});

test("a task is not blamed for crashes that come before its step has begun", async ({ fleet, tools }) => {
  const proxy = await fleet.proxyToPostgres();
  const run = await fleet.submit(chain("bystander"));

  for (let crash = 1; crash <= MAX_CRASHES; crash++) {
    const check = proxy.holdRequest(/as "hasBudget"/);
    const worker = fleet.spawn(["worker"], { DATABASE_URL: proxy.url });
    await check.untilHeld();
    await worker.kill("SIGKILL");
    await expireLeases(fleet);
  }
  await fleet.startWorker();

  expect(await run.untilSettled()).toMatchObject({ status: "Completed" });
  expect(tools.calls).toHaveLength(1);
});

test("neither a lock lost to an outage of Redis nor a drain counts as a crash", async ({ fleet, tools }) => {
  const proxy = await fleet.proxyToRedis();
  const cutOff = await fleet.startWorker({ ...SHORT_LEASE, REDIS_URL: proxy.url, DROVER_SHUTDOWN_GRACE_SECONDS: "0" });
  tools.hold("long");
  const run = await fleet.submit(chain("long"));
  await tools.untilCalled("long");

  const lock = await untilLocked(fleet, run);
  proxy.goDown();
  await until(async () => !(await fleet.redis.exists(lock)));
  proxy.comeBack();
  await untilLocked(fleet, run);
  await cutOff.kill("SIGTERM");

  // One short of the limit, so the task fails if either was counted.
  for (let crash = 1; crash < MAX_CRASHES; crash++) {
    await expireLeases(fleet);
    const worker = fleet.spawn(["worker"]);
    await tools.untilCalled("long", 1 + crash);
    await worker.kill("SIGKILL");
  }
  await expireLeases(fleet);
  tools.release("long");
  await fleet.startWorker();

  expect(await run.untilSettled()).toMatchObject({ status: "Completed" });
  expect(await run.steps()).toMatchObject([{ attempts: 1 }]);
});
