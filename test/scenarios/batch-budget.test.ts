import { expect } from "vitest";
import { inputOf, latch, numbered, submitBatch, testWithBatches } from "../support/batch-handle.ts";
import { until } from "../support/until.ts";
import { agentStep, chain, fanOut } from "../support/workflows.ts";

const test = testWithBatches({ workers: 3 });

const dimeStep = (id: string) => agentStep(id, {}, { model: "scripted/dime", params: { max_tokens: 1000 } });
const replyOf = (tokens: number) => ({ content: "answer", usage: { prompt_tokens: 0, completion_tokens: tokens } });
const DIME = chain(dimeStep("ask"));
const dollars = (max_cost_usd: number) => ({ budget: { max_cost_usd } });

test("$1.00 buys ten calls of $0.10 on three workers, and more money buys the rest", async ({ fleet, model }) => {
  const replies = latch();
  model.script(() => replies.opened.then(() => replyOf(1000)));
  const batch = await submitBatch(fleet, DIME, numbered(50), dollars(1));
  await until(() => model.calls.length >= 10);
  replies.open();

  expect(await batch.untilAtRest()).toMatchObject({
    status: "Paused",
    pause_cause: "budget",
    hold_reason: expect.stringContaining("budget"),
    counts: { completed: 10, pending: 40, failed: 0 },
    usage: { cost_usd: 1 },
    budget: { max_cost_usd: 1, spent_cost_usd: 1 },
  });
  expect((await batch.results()).filter(({ output }) => output === "answer")).toHaveLength(10);

  await batch.resume();
  expect(await batch.untilAtRest()).toMatchObject({ pause_cause: "budget" });
  expect(model.calls).toHaveLength(10);

  await batch.resume(dollars(5));
  expect(await batch.untilAtRest()).toMatchObject({ counts: { completed: 50 }, usage: { cost_usd: 5 } });
  expect(model.calls).toHaveLength(50);
});

test("a cap in tokens needs no price", async ({ fleet, model }) => {
  model.script(() => replyOf(1000));
  const unpriced = chain(agentStep("ask", {}, { model: "scripted/unpriced", params: { max_tokens: 1000 } }));

  const batch = await submitBatch(fleet, unpriced, numbered(20), { budget: { max_tokens: 5500 } });

  expect(await batch.untilAtRest()).toMatchObject({
    pause_cause: "budget",
    usage: { completion_tokens: 5000, cost_usd: null },
    budget: { spent_tokens: 5000 },
  });
  expect(model.calls).toHaveLength(5);
});

test("a cap in dollars on a model with no price is refused wherever it can be set", async ({ fleet, model }) => {
  model.script(() => ({ status: 400 }));
  const unpriced = chain(agentStep("ask", {}, { model: "scripted/unpriced" }));
  const post = (path: string, body: object) => fleet.request("POST", path, { body: { ...body, ...dollars(1) } });
  const sampled = await submitBatch(fleet, unpriced, numbered(2), { sample: 1 });
  const priced = await submitBatch(fleet, DIME, numbered(1), dollars(1));
  const [failed] = await Promise.all([fleet.run(unpriced), sampled.untilAtRest(), priced.untilAtRest()]);

  const answers = await Promise.all([
    post("/v1/runs", { ...unpriced, input: "go" }),
    post("/v1/batches", { ...unpriced, items: numbered(1) }),
    post(`/v1/runs/${failed.run_id}/redrive`, {}),
    post(`/v1/batches/${sampled.id}/resume`, {}),
    priced.request("POST", "/redrive", unpriced),
  ]);

  expect(answers.map(({ body }) => body.error?.code)).toEqual(Array(5).fill("ModelNotPriced"));
  expect((await sampled.get()).status).toBe("Paused");
});

test("a reply with no usage costs all that was reserved, and a refused request nothing", async ({ fleet, model }) => {
  model.script((call) => (inputOf(call).startsWith("bad") ? { status: 400 } : { content: "answer", usage: null }));

  const items = [...numbered(5, "bad"), ...numbered(10)];
  const batch = await submitBatch(fleet, DIME, items, { ...dollars(0.3), concurrency: 1 });

  expect(await batch.untilAtRest()).toMatchObject({
    pause_cause: "budget",
    counts: { failed: 5, completed: 3 },
    budget: { spent_cost_usd: 0.3 },
  });
});

test("once a provider has billed more than was reserved, later calls allow for that", async ({ fleet, model }) => {
  model.script(() => replyOf(3000));
  const batch = await submitBatch(fleet, DIME, numbered(50), { ...dollars(2), sample: 1 });
  await batch.until(({ status, budget }) => status === "Paused" && budget?.spent_cost_usd === 0.3);

  await batch.resume();

  expect(await batch.untilAtRest()).toMatchObject({ pause_cause: "budget", usage: { cost_usd: 1.8 } });
  expect(model.calls).toHaveLength(6);
});

test("cheap calls with no reply cap get one, and use most of the budget", async ({ fleet, model }) => {
  model.script(() => replyOf(400));
  const uncapped = chain(agentStep("ask", {}, { model: "scripted/dime" }));

  const batch = await submitBatch(fleet, uncapped, numbered(1000), dollars(5));

  // Each reserves $0.4096 and costs $0.04.
  expect(await batch.untilAtRest()).toMatchObject({ pause_cause: "budget", usage: { cost_usd: 4.6 } });
  expect(new Set(model.calls.map(({ body }) => body.max_tokens))).toEqual(new Set([4096]));
});

test("a budget that a resume adds covers what was spent, and what was in flight", async ({ fleet, model }) => {
  const late = latch();
  model.script(() => (model.calls.length > 2 ? late.opened.then(() => replyOf(1000)) : replyOf(1000)));
  const batch = await submitBatch(fleet, DIME, numbered(20), { concurrency: 2 });
  await until(() => model.calls.length === 4);
  await batch.pause();

  expect(await batch.resume(dollars(0.6))).toMatchObject({ status: "Running", budget: { spent_cost_usd: 0.2 } });
  await batch.pause();
  late.open();
  await batch.until(({ budget, counts }) => budget?.spent_cost_usd === 0.4 && counts.running === 0);
  await batch.resume();

  expect(await batch.untilAtRest()).toMatchObject({ pause_cause: "budget", usage: { cost_usd: 0.6 } });
});

test("a single run fails at its cap, and a redrive with more repeats nothing", async ({ fleet, model }) => {
  model.script(() => replyOf(1000));
  const run = await fleet.submit(chain(dimeStep("a"), dimeStep("b"), dimeStep("c")), dollars(0.25));
  expect(await run.untilSettled()).toMatchObject({
    status: "Failed",
    error: { code: "BudgetExceeded", step_id: "c" },
    usage: { cost_usd: 0.2 },
  });

  await fleet.request("POST", `/v1/runs/${run.id}/redrive`, { body: dollars(0.3) });

  expect(await run.untilSettled()).toMatchObject({ status: "Completed", usage: { cost_usd: 0.3 } });
  expect(model.calls.map(({ system }) => system)).toEqual(["a", "b", "c"]);
});

test("fifty branches of one run share its cap", async ({ fleet, model }) => {
  model.script(() => replyOf(1000));
  const run = await fleet.submit(fanOut(numbered(50, "b").map(({ id }) => dimeStep(id))), dollars(1));

  expect(await run.untilSettled()).toMatchObject({ status: "Failed", error: { code: "BudgetExceeded" } });
  await expect.poll(async () => (await run.get()).usage.cost_usd).toBe(1);
  expect(model.calls).toHaveLength(10);
});
