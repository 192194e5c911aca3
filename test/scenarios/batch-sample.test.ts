import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { inputOf, numbered, submitBatch, testWithBatches } from "../support/batch-handle.ts";
import { agentStep, chain, toolStep } from "../support/workflows.ts";

const test = testWithBatches({ workers: 3 });

const ask = (model: string) => chain(agentStep("ask", {}, { model: `scripted/${model}` }));

test("three workers run exactly the sample, and its forecast comes true", async ({ fleet, model }) => {
  const usage = { prompt_tokens: 20, completion_tokens: 100 };
  model.script((call) =>
    sleep(100, Number(inputOf(call)) % 10 === 9 ? { refusal: "No", usage } : { content: "yes", usage }),
  );
  const batch = await submitBatch(fleet, ask("dime"), numbered(220), { sample: 20, concurrency: 10 });

  const { forecast, ...paused } = await batch.untilAtRest();
  expect(paused).toMatchObject({ pause_cause: "sample", counts: { completed: 18, failed: 2, pending: 200 } });
  expect(model.calls.map((call) => Number(inputOf(call))).toSorted((a, b) => a - b)).toEqual([...Array(20).keys()]);
  expect(forecast).toMatchObject({ sampled: 20, remaining: 200, tokens: 24_000, failure_rate: 0.1 });
  expect(forecast?.cost_usd).toBeCloseTo(2);
  // Twenty rounds of ten calls.
  expect(forecast?.duration_seconds).toBeGreaterThanOrEqual(2);

  await batch.resume();
  const ended = await batch.untilAtRest();
  expect(ended).toMatchObject({ status: "Completed", counts: { failed: 22 }, usage: { cost_usd: 2.2 } });
  expect(model.calls).toHaveLength(220);
});

test("a forecast allows for the model's limit, and names no cost without a price", async ({ fleet }) => {
  const batch = await submitBatch(fleet, ask("scarce"), numbered(1001), { sample: 1 });

  expect(await batch.untilAtRest()).toMatchObject({ forecast: { duration_seconds: 60_000, cost_usd: null } });
});

test("a sample outlasts a pause on request", async ({ fleet, tools }) => {
  tools.hold("first");
  const batch = await submitBatch(fleet, chain("first", "second"), numbered(30), { sample: 5 });
  await tools.untilCalled("first", 5);
  await batch.pause();
  tools.release("first");
  await batch.untilAtRest();

  await batch.resume();

  expect(await batch.untilAtRest()).toMatchObject({ pause_cause: "sample", counts: { completed: 5, pending: 25 } });
  expect(tools.calls).toHaveLength(10);
});

test("a sample is not over while one of its runs waits for approval", async ({ fleet }) => {
  const gated = chain(toolStep("send", { hitl: { approval_key: "ok" } }));
  const batch = await submitBatch(fleet, gated, numbered(10), { sample: 2 });
  await batch.until(({ waiting_reason }) => waiting_reason?.includes("approval"));

  for (const { run_id } of (await batch.results()).slice(0, 2)) await fleet.runOf(run_id).approve("ok");

  expect(await batch.untilAtRest()).toMatchObject({ pause_cause: "sample", counts: { completed: 2, pending: 8 } });
});

test("a sample as large as its batch ends it", async ({ fleet }) => {
  const batch = await submitBatch(fleet, chain("step"), numbered(5), { sample: 5 });

  expect(await batch.untilAtRest()).toMatchObject({ status: "Completed", counts: { completed: 5 } });
});
