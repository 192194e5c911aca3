import { expect } from "vitest";
import { latch, numbered, submitBatch, testWithBatches } from "../support/batch-handle.ts";
import { until } from "../support/until.ts";
import { agentStep, chain } from "../support/workflows.ts";

const test = testWithBatches({ workers: 0 });

const DIME = chain(agentStep("ask", {}, { model: "scripted/dime", params: { max_tokens: 1000 } }));
const ONE_DOLLAR = { budget: { max_cost_usd: 1 } };
const replyOf = (tokens: number) => ({ content: "answer", usage: { prompt_tokens: 0, completion_tokens: tokens } });

test("emptying Redis half-way frees no money", async ({ fleet, model }) => {
  await Promise.all([fleet.startWorker(), fleet.startWorker()]);
  const late = latch();
  model.script(() => (model.calls.length > 5 ? late.opened.then(() => replyOf(1000)) : replyOf(1000)));
  const batch = await submitBatch(fleet, DIME, numbered(50), ONE_DOLLAR);
  await until(() => model.calls.length >= 10);

  await fleet.redis.flushall();
  await until(async () => (await fleet.redis.keys("*:model:*")).length > 0);
  late.open();

  await batch.until(({ counts }) => counts.completed === 10);
  expect(await batch.untilAtRest()).toMatchObject({ pause_cause: "budget", budget: { spent_cost_usd: 1 } });
  expect(model.calls).toHaveLength(10);
});

test("calls that die with their worker count in full", async ({ fleet, model }) => {
  const doomed = await fleet.startWorker({ DROVER_CONCURRENCY: "4", DROVER_LEASE_SECONDS: "2" });
  model.script(() => ({ stall: "headers" }));
  const batch = await submitBatch(fleet, DIME, numbered(50), ONE_DOLLAR);
  await until(() => model.calls.length === 4);

  await doomed.kill("SIGKILL");
  model.script(() => replyOf(1000));
  await fleet.startWorker({ DROVER_LEASE_SECONDS: "6" });

  await batch.until(({ counts }) => counts.completed === 6);
  expect(await batch.untilAtRest()).toMatchObject({
    pause_cause: "budget",
    usage: { cost_usd: 0.6 },
    budget: { spent_cost_usd: 1 },
  });
  expect(model.calls).toHaveLength(10);
});

test("calls that a stopping worker is finishing are not taken for lost", async ({ fleet, model }) => {
  const leaving = await fleet.startWorker();
  const replies = latch();
  model.script(() => replies.opened.then(() => replyOf(100)));
  const batch = await submitBatch(fleet, DIME, numbered(20), ONE_DOLLAR);
  await until(() => model.calls.length === 10);

  const stopped = leaving.kill("SIGTERM");
  await batch.until(({ waiting_reason }) => waiting_reason === "No worker is running.");
  await fleet.sql("insert into workers values ('dead', 1, now())");
  await fleet.startWorker();
  await until(async () => (await fleet.sql("select from workers where id = 'dead'")).length === 0);
  expect(await batch.get()).toMatchObject({ status: "Running", budget: { spent_cost_usd: 0 } });
  replies.open();

  await stopped;
  expect(await batch.untilAtRest()).toMatchObject({ status: "Completed", usage: { cost_usd: 0.2 } });
});

test("a worker that lacks the price makes no call under a cap in dollars", async ({ fleet, model }) => {
  await fleet.startWorker({ TEST_WITHOUT_PRICE: "1" });

  expect(await fleet.run(DIME, ONE_DOLLAR)).toMatchObject({ status: "Failed", error: { code: "ModelNotPriced" } });
  expect(model.calls).toEqual([]);
});
