import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { gauge, keysOfRuns, numbered, submitBatch, testWithBatches } from "../support/batch-handle.ts";
import type { ScriptedTools, ToolCall } from "../support/scripted-tools.ts";
import { until } from "../support/until.ts";
import { agentStep, chain, retrying, toolStep } from "../support/workflows.ts";

const test = testWithBatches({ workers: 0 });

const SLOTS = 8;
const slots = (count: number) => ({ DROVER_CONCURRENCY: String(count) });

/** Answers held calls one at a time, oldest first, so that order is all that a test measures. */
function turnstile(tools: ScriptedTools) {
  let answered = 0;
  return async function answerUntil(isDone: () => unknown): Promise<ToolCall[]> {
    const from = tools.calls.length;
    while (!isDone()) {
      tools.calls[answered++].reply("done");
      await until(() => tools.calls.length >= answered + SLOTS);
    }
    return tools.calls.slice(from);
  };
}

test("a lone batch gets every slot, and a single run takes the next that is free", async ({ fleet, tools }) => {
  await fleet.startWorker(slots(SLOTS));
  tools.hold("bulk", "single");
  await submitBatch(fleet, chain("bulk"), numbered(10_000));
  await tools.untilCalled("bulk", SLOTS);

  const single = await fleet.submit(chain("single"));
  await until(async () => (await keysOfRuns(fleet)).some((key) => key.includes(single.id)));
  const started = await turnstile(tools)(() => tools.callsFor("single").length);

  expect(started.map(({ args }) => args.step)).toEqual(["single"]);
});

test("a lone batch of slow steps widens to every slot before any has ended", async ({ fleet, tools }) => {
  await fleet.startWorker(slots(300));
  tools.hold("slow");
  const batch = await submitBatch(fleet, chain("slow"), numbered(1000));

  await tools.untilCalled("slow", 300);

  expect((await batch.get()).counts.completed).toBe(0);
});

test("a second batch waits only for the steps that were already queued", async ({ fleet, tools }) => {
  await fleet.startWorker(slots(SLOTS));
  tools.hold("bulk", "more", "second");
  const bulk = await submitBatch(fleet, chain("bulk", "more"), numbered(10_000));
  await tools.untilCalled("bulk", SLOTS);
  await bulk.until(({ counts }) => counts.running === 2 * SLOTS);

  await submitBatch(fleet, chain("second"), numbered(100));
  await until(async () => (await keysOfRuns(fleet)).filter((key) => !key.endsWith(":lock")).length === 3 * SLOTS);
  const started = await turnstile(tools)(() => tools.callsFor("second").length);

  expect(started).toHaveLength(SLOTS + 1);
});

test("batches share the window by their priorities", async ({ fleet, tools }) => {
  tools.hold("urgent", "usual");
  const urgent = await submitBatch(fleet, chain("urgent"), numbered(500), { priority: 3 });
  const usual = await submitBatch(fleet, chain("usual"), numbered(500));
  await fleet.startWorker(slots(SLOTS));
  await tools.untilCalled("urgent", SLOTS);
  expect([(await urgent.get()).counts.running, (await usual.get()).counts.running]).toEqual([12, 4]);

  tools.release("urgent", "usual");
  await until(() => tools.calls.length >= 400);

  const share = tools.calls.slice(0, 400).filter(({ args }) => args.step === "urgent").length / 400;
  expect(share).toBeGreaterThan(0.65);
  expect(share).toBeLessThan(0.85);
});

test("three workers keep to a batch's cap and to a model's, and use all of both", async ({ fleet, model, tools }) => {
  await Promise.all([fleet.startWorker(), fleet.startWorker(), fleet.startWorker()]);
  const [runs, calls] = [gauge(), gauge()];
  const whenFull = (reading: typeof runs, cap: number) => () =>
    reading.during(() => until(() => reading.peak >= cap).then(() => sleep(10, "ok")));
  tools.script(whenFull(runs, 5));
  model.script(whenFull(calls, 3));

  const narrow = chain(agentStep("ask", {}, { model: "scripted/narrow" }));
  const batches = await Promise.all([
    submitBatch(fleet, chain("first", "second"), numbered(100), { concurrency: 5 }),
    submitBatch(fleet, narrow, numbered(30)),
    submitBatch(fleet, narrow, numbered(30)),
  ]);

  for (const batch of batches) {
    const { total, counts } = await batch.untilAtRest();
    expect(counts.completed).toBe(total);
  }
  expect([runs.peak, calls.peak]).toEqual([5, 3]);
});

test("work that waits for one model leaves Redis, and two slots serve another", async ({ fleet, model }) => {
  await fleet.startWorker(slots(2));
  const scarce = chain(agentStep("scarce", {}, { model: "scripted/scarce" }));
  const free = chain(agentStep("free", {}, { model: "scripted/dime" }));
  const throttled = await submitBatch(fleet, scarce, numbered(500));
  await throttled.until(({ waiting_reason }) =>
    waiting_reason?.includes('"scripted/scarce" is at its limit of requests'),
  );
  const singles = await Promise.all(Array.from({ length: 10 }, () => fleet.submit(scarce)));

  const other = await submitBatch(fleet, free, numbered(50));

  expect(await fleet.run(free)).toMatchObject({ status: "Completed" });
  expect(await other.untilAtRest()).toMatchObject({ counts: { completed: 50 } });
  await until(async () => (await keysOfRuns(fleet)).length === 0);
  expect(model.callsFor("scarce").length).toBeLessThan(singles.length);
  expect(await throttled.get()).toMatchObject({ status: "Running", counts: { failed: 0 } });
});

test("a batch whose whole window is backing off does not keep another out", async ({ fleet, tools }) => {
  // A back-off this short, against the time between sweeps, is spent inside the window.
  await fleet.startWorker({ ...slots(2), DROVER_SWEEP_SECONDS: "600" });
  const stuck = chain(toolStep("stuck", { tool: "fail", ...retrying(2, 1_000_000) }));
  const first = await submitBatch(fleet, stuck, numbered(20));
  await until(async () => (await first.results()).filter(({ status }) => status === "Retrying").length === 4);

  const second = await submitBatch(fleet, chain("free"), numbered(20));

  expect(await second.untilAtRest()).toMatchObject({ counts: { completed: 20 } });
  expect(tools.calls).toHaveLength(20);
});

test("a batch says what it is waiting for", async ({ fleet }) => {
  const gated = await submitBatch(fleet, chain(toolStep("send", { hitl: { approval_key: "ok" } })), numbered(2));
  const failing = chain(toolStep("stuck", { tool: "fail", ...retrying(2, 1_000_000) }));
  const backingOff = await submitBatch(fleet, failing, numbered(2));
  expect((await gated.get()).waiting_reason).toBe("No worker is running.");

  await fleet.startWorker();
  await gated.until(({ waiting_reason }) => waiting_reason?.includes("waiting for approval"));
  await backingOff.until(({ waiting_reason }) => waiting_reason?.includes("try a step again"));

  await fleet.valkey.halt();
  expect(await backingOff.get()).toMatchObject({ waiting_reason: "Redis cannot be reached.", counts: { running: 2 } });
});
