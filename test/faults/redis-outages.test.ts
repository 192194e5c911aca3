import { expect } from "vitest";
import { apiHandle } from "../support/api-handle.ts";
import { testWithFleet } from "../support/fleet.ts";
import { until } from "../support/until.ts";
import { chain, fanOut } from "../support/workflows.ts";
import { callCounts, expectAllToComplete, expectRedisToEmpty, SHORT_LEASE, times } from "./inspect.ts";

const test = testWithFleet({ workers: 0 });

test("runs are accepted while Redis is down, also by an API that never saw it up", async ({ fleet, tools }) => {
  await fleet.valkey.halt();
  const worker = fleet.spawn(["worker"]);
  const newApi = await fleet.startApi();

  const runs = await Promise.all([fleet, newApi].map((api) => api.submit(fanOut(["a", "b"]))));
  expect(await newApi.client.ready()).toMatchObject({ status: "ready" });
  await fleet.valkey.resume();

  await expectAllToComplete(runs);
  expect(callCounts(tools)).toEqual({ split: 2, a: 2, b: 2, join: 2 });

  // With no worker left to add it, a job can only be the new API's.
  worker.signal("SIGSTOP");
  await until(async () => (await newApi.client.runs.submit({ ...chain("a"), input: "go" })).status === "Running");
  await until(() => fleet.redis.llen("{drover}:tasks:wait"));
});

test("a run goes on when its API dies between saving and queueing it", async ({ fleet, tools }) => {
  const proxy = await fleet.proxyToRedis();
  const enqueue = proxy.holdRequest(/planHash/);
  const [doomed] = await Promise.all([fleet.startApi({ REDIS_URL: proxy.url }), fleet.startWorker()]);

  // Until the API has connected to Redis, it leaves its runs to the workers.
  const { run_id } = await until(async () => {
    const receipt = await doomed.client.runs.submit({ ...chain("a"), input: "go" });
    return receipt.status === "Running" && receipt;
  });
  await enqueue.untilHeld();
  await doomed.kill("SIGKILL");

  expect(await fleet.runOf(run_id).untilSettled()).toMatchObject({ status: "Completed" });
  expect(tools.calls.filter(({ runId }) => runId === run_id)).toHaveLength(1);
});

test("steps that end while Redis is down are saved, and their runs go on after it restarts", async ({
  fleet,
  tools,
}) => {
  await fleet.startWorker(SHORT_LEASE);
  tools.hold("a", "b");
  const runs = await times(20, () => fleet.submit(fanOut(["a", "b"])));
  await Promise.all([tools.untilCalled("a", 20), tools.untilCalled("b", 20)]);

  await fleet.valkey.halt({ crash: true });
  tools.release("a");
  await until(
    async () =>
      (
        await fleet.sql(
          `select from attempts where output = '"a"' and run_id = any($1)`,
          runs.map(({ id }) => id),
        )
      ).length === 20,
  );
  await fleet.valkey.resume();
  tools.release("b");

  await expectAllToComplete(runs);
  await expectRedisToEmpty(fleet);
  expect(callCounts(tools)).toEqual({ split: 20, a: 20, b: 20, join: 20 });
});

test("a worker notices a silent network, says that it is not ready, and recovers", async ({ fleet, tools }) => {
  const proxy = await fleet.proxyToRedis();
  const worker = await fleet.startWorker({ REDIS_URL: proxy.url, DROVER_WORKER_PORT: "0" });
  const [, port] = await worker.untilPrinted(/"port":(\d+)/);
  const probe = apiHandle(`http://127.0.0.1:${port}`).client;
  await fleet.run(chain("before"));

  proxy.goSilent();
  const run = await fleet.submit(chain("during"));
  await expect.poll(() => probe.ready(), { interval: 10 }).toMatchObject({ reason: "redis_unavailable" });
  proxy.comeBack();

  expect(await run.untilSettled()).toMatchObject({ status: "Completed" });
  expect(await probe.ready()).toMatchObject({ status: "ready" });
  expect(callCounts(tools)).toEqual({ before: 1, during: 1 });
  // That includes the one on which it only listens for signals.
  await expect.poll(proxy.silentConnections).toBe(0);
});

test("a worker refuses a Redis that evicts keys", async ({ fleet, onTestFinished }) => {
  await fleet.redis.config("SET", "maxmemory-policy", "allkeys-lru");
  onTestFinished(async () => {
    await fleet.redis.config("SET", "maxmemory-policy", "noeviction");
  });

  const { code, stderr } = await fleet.spawn(["worker"]).ended;

  expect(code).not.toBe(0);
  expect(stderr).toMatch(/allkeys-lru.*Set maxmemory-policy to noeviction/);
});
