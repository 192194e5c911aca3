import { expect } from "vitest";
import { testWithFleet } from "../support/fleet.ts";
import { until } from "../support/until.ts";
import { chain, fanOut } from "../support/workflows.ts";
import { callCounts, expectRedisToEmpty, frontierOf, NO_SWEEP, SHORT_LEASE, untilLocked } from "./inspect.ts";

const test = testWithFleet({ workers: 0 });

test("a frozen worker's late result is refused, and shown as abandoned", async ({ fleet, tools }) => {
  tools.hold("a", "b");
  const frozen = await fleet.startWorker(SHORT_LEASE);
  const run = await fleet.submit(chain("a", "b"));
  const first = await tools.untilCalled("a");
  frozen.signal("SIGSTOP");
  first.reply("from the frozen worker");

  await fleet.startWorker({ DROVER_LEASE_SECONDS: "9" });
  const second = await tools.untilCalled("a", 2);
  second.reply("from its successor");
  const next = await tools.untilCalled("b");
  frozen.signal("SIGCONT");
  await expect.poll(() => run.events("AttemptAbandoned")).toMatchObject([{ step_id: "a" }]);
  tools.release("b");

  expect(await run.untilSettled()).toMatchObject({ result: { step_outputs: { a: "from its successor" } } });
  await expectRedisToEmpty(fleet);
  expect(next.args.previous).toBe("from its successor");
  expect(callCounts(tools)).toEqual({ a: 2, b: 1 });
  expect(second.idempotencyKey).toBe(first.idempotencyKey);
  expect(next.idempotencyKey).not.toBe(first.idempotencyKey);
});

test("a step that outlasts the lease on a healthy worker is not taken over", async ({ fleet, tools }) => {
  const leaseMs = 5000;
  const env = { DROVER_LEASE_SECONDS: String(leaseMs / 1000) };
  await Promise.all([fleet.startWorker(env), fleet.startWorker(env)]);
  tools.hold("slow");
  const run = await fleet.submit(chain("slow"));
  const lock = await untilLocked(fleet, run);

  // By then, a lock that was never renewed would have ended, and a check for stalled jobs would have followed.
  const firstEnd = await fleet.redis.pexpiretime(lock);
  await until(async () => (await fleet.redis.pexpiretime(lock)) > firstEnd + 1.4 * leaseMs);
  tools.release("slow");

  expect(await run.untilSettled()).toMatchObject({ status: "Completed" });
  expect(callCounts(tools)).toEqual({ slow: 1 });
});

test.for([
  { point: "saving its branch", server: "Postgres", request: /two papers/ },
  { point: "freeing the join", server: "Redis", request: /maxVisits/ },
])("a join fires once when a worker dies just after $point", async ({ server, request }, { fleet, tools }) => {
  const proxies = { Postgres: await fleet.proxyToPostgres(), Redis: await fleet.proxyToRedis() };
  const env = { ...SHORT_LEASE, ...NO_SWEEP };
  const doomed = await fleet.startWorker({ ...env, DATABASE_URL: proxies.Postgres.url, REDIS_URL: proxies.Redis.url });
  tools.hold("papers");
  const run = await fleet.submit(fanOut(["web", "papers"]));
  const papers = await tools.untilCalled("papers");
  await until(async () => (await frontierOf(fleet, run)).live === "1");

  const trap = proxies[server].holdReply(request);
  papers.reply("two papers");
  await trap.untilHeld();
  await doomed.kill("SIGKILL");
  await fleet.startWorker(env);

  expect(await run.untilSettled()).toMatchObject({ status: "Completed" });
  await expectRedisToEmpty(fleet);
  expect(callCounts(tools)).toEqual({ split: 1, web: 1, papers: 1, join: 1 });
  expect(tools.callsFor("join")[0].args.previous).toEqual(["web", "two papers"]);
});
