import { expect } from "vitest";
import { latch, numbered, submitBatch, testWithBatches } from "../support/batch-handle.ts";
import { agentStep, chain, toolStep } from "../support/workflows.ts";

const test = testWithBatches({ workers: 2, env: { DROVER_CONCURRENCY: undefined, DROVER_SWEEP_SECONDS: undefined } });

const FAILING_TOOL = chain(toolStep("step", { tool: "fail" }));

test.for([
  { kind: "tool", definition: FAILING_TOOL },
  { kind: "agent", definition: chain(agentStep("ask", {}, { model: "scripted/dime" })) },
])("a batch whose $kind steps all fail is paused with most of it saved", async ({ definition }, { fleet, model }) => {
  model.script(() => ({ status: 400 }));

  const batch = await submitBatch(fleet, definition, numbered(4000));

  const paused = await batch.untilAtRest();
  expect(paused).toMatchObject({ status: "Paused", pause_cause: "failures", hold_reason: expect.any(String) });
  expect(paused.counts.pending).toBeGreaterThan(3000);
});

test("a redrive has it judged afresh, and a plain resume lets it run to its end", async ({ fleet }) => {
  const batch = await submitBatch(fleet, FAILING_TOOL, numbered(2000));
  await batch.untilAtRest();

  expect(await batch.redrive()).toMatchObject({ status: "Paused", counts: { failed: 0 } });
  await batch.resume();
  expect(await batch.untilAtRest()).toMatchObject({ pause_cause: "failures" });

  await batch.resume();
  expect(await batch.untilAtRest()).toMatchObject({ status: "Completed", counts: { failed: 2000 } });
});

test("a good start hides no bad turn, and one resume is enough after it", async ({ fleet, tools }) => {
  tools.script(({ args }) => (Number(args.input) < 200 ? "fine" : Promise.reject(new Error("Jammed"))));
  const batch = await submitBatch(fleet, chain("step"), numbered(900), { concurrency: 50 });

  expect(await batch.untilAtRest()).toMatchObject({ pause_cause: "failures", counts: { completed: 200 } });

  await batch.resume();
  expect(await batch.untilAtRest()).toMatchObject({ status: "Completed", counts: { failed: 700 } });
});

test("quick failures do not pause a batch whose successes are slow", async ({ fleet, tools }) => {
  const slow = latch();
  tools.script(({ args }) => (Number(args.input) % 5 < 3 ? Promise.reject(new Error("Jammed")) : slow.opened));
  const batch = await submitBatch(fleet, chain("step"), numbered(400));
  await batch.until(({ counts }) => counts.failed >= 60);

  // Its run is admitted by a round that has also reviewed the first batch.
  await (await submitBatch(fleet, chain(toolStep("other", { tool: "echo" })), numbered(1))).untilAtRest();

  expect(await batch.get()).toMatchObject({ status: "Running", counts: { completed: 0 } });
  slow.open();
  expect(await batch.untilAtRest()).toMatchObject({ status: "Completed", counts: { completed: 160 } });
});
