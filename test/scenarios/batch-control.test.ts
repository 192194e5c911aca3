import { expect } from "vitest";
import { keysOfRuns, numbered, submitBatch, testWithBatches, type BatchHandle } from "../support/batch-handle.ts";
import { until } from "../support/until.ts";
import { agentStep, chain, fanOut, graph, toolStep } from "../support/workflows.ts";

const test = testWithBatches({ workers: 2, env: { DROVER_CONCURRENCY: "16" } });

async function countsInResults(batch: BatchHandle) {
  const counts = { pending: 0, running: 0, interrupted: 0, completed: 0, failed: 0, cancelled: 0 };
  for (const { status } of await batch.results()) counts[status.toLowerCase() as keyof typeof counts]++;
  return counts;
}

test("a pause lets steps finish, starts no more and empties Redis; a resume repeats nothing", async ({
  fleet,
  tools,
}) => {
  tools.hold("first");
  const batch = await submitBatch(fleet, chain("first", "second"), numbered(150));
  await tools.untilCalled("first", 32);

  expect(await batch.pause()).toMatchObject({ status: "Paused", pause_cause: "request" });
  tools.release("first");

  expect(await batch.untilAtRest()).toMatchObject({ counts: { pending: 150 }, hold_reason: expect.any(String) });
  await until(async () => (await keysOfRuns(fleet)).length === 0);
  expect(tools.calls).toHaveLength(32);

  expect(await batch.resume()).toMatchObject({ status: "Running" });
  expect(await batch.untilAtRest()).toMatchObject({ status: "Completed", counts: { completed: 150 } });
  expect([tools.callsFor("first").length, tools.callsFor("second").length]).toEqual([150, 150]);
});

const UNEVEN = graph(["split", "short", "after", "long", "join"], {
  edges: ["split -> short -> after -> join", "split -> long -> join"],
  joins: { join: ["after", "long"] },
});

test.for(["before", "after"])(
  "a fanned-out run is paused whole, when its last branch ends %s the resume",
  async (when, { fleet, tools }) => {
    tools.hold("short", "long");
    const batch = await submitBatch(fleet, UNEVEN, numbered(5));
    await Promise.all([tools.untilCalled("short", 5), tools.untilCalled("long", 5)]);

    await batch.pause();
    tools.release("short");
    await batch.untilAtRest();
    if (when === "before") {
      tools.release("long");
      await until(async () => (await keysOfRuns(fleet)).length === 0);
    }
    expect(tools.calls).toHaveLength(15);
    await batch.resume();
    await tools.untilCalled("after", 5);
    tools.release("long");

    expect(await batch.untilAtRest()).toMatchObject({ counts: { completed: 5 } });
    expect(tools.calls).toHaveLength(25);
    expect(tools.callsFor("join").map(({ args }) => args.previous)).toEqual(numbered(5).map(() => ["after", "long"]));
  },
);

test("pausing and resuming over and over loses and repeats nothing", async ({ fleet, tools }) => {
  const batch = await submitBatch(fleet, fanOut(["left", "right"]), numbered(100));

  for (let calls = 20; calls <= 200; calls += 20) {
    await until(() => tools.calls.length >= calls);
    await batch.request("POST", "/pause");
    await batch.request("POST", "/resume");
  }

  expect(await batch.untilAtRest()).toMatchObject({ counts: { completed: 100 } });
  expect(new Set(tools.calls.map(({ idempotencyKey }) => idempotencyKey)).size).toBe(400);
  expect(tools.calls).toHaveLength(400);
});

test("a cancel aborts calls, keeps results, and is whole at once however large the batch", async ({ fleet, model }) => {
  model.script(() => (model.calls.length <= 10 ? "answer" : { stall: "headers" }));
  const batch = await submitBatch(fleet, chain(agentStep("ask", {}, { model: "scripted/dime" })), numbered(26_000));
  await until(() => model.calls.length === 42);
  const counts = { pending: 0, running: 0, interrupted: 0, completed: 10, failed: 0, cancelled: 25_990 };

  expect(await batch.cancel()).toMatchObject({ status: "Cancelled", counts });
  expect(await countsInResults(batch)).toEqual(counts);

  await until(() => model.calls.slice(10).every(({ aborted }) => aborted));
  await until(async () => (await fleet.sql("select from runs where ended_at is null limit 1")).length === 0);
  await until(async () => (await keysOfRuns(fleet)).length === 0);
  expect(await batch.cancel()).toMatchObject({ status: "Cancelled", counts });
  expect(await countsInResults(batch)).toEqual(counts);
  expect(model.calls).toHaveLength(42);
});

test("what a batch's status does not allow is refused", async ({ fleet, tools }) => {
  tools.hold("slow");
  const [cancelled, completed] = await Promise.all([
    submitBatch(fleet, chain("slow"), numbered(1)),
    submitBatch(fleet, chain(toolStep("quick")), numbered(1)),
  ]);
  await Promise.all([cancelled.cancel(), completed.untilAtRest()]);
  const [{ run_id }] = await cancelled.results();

  const answers = await Promise.all([
    ...["/pause", "/resume", "/redrive"].map((path) => cancelled.request("POST", path)),
    ...["/pause", "/resume", "/cancel"].map((path) => completed.request("POST", path)),
    fleet.request("POST", `/v1/runs/${run_id}/redrive`),
  ]);

  expect(answers.map(({ body }) => body.error?.code)).toEqual(Array(7).fill("InvalidRunState"));
  for (const id of [crypto.randomUUID(), "nonsense"]) {
    expect(await fleet.request("POST", `/v1/batches/${id}/pause`)).toMatchObject({ status: 404 });
  }
});
