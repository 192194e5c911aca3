import { expect } from "vitest";
import { inputOf, keysOfRuns, latch, numbered, submitBatch, testWithBatches } from "../support/batch-handle.ts";
import type { ScriptedReply } from "../support/scripted-model.ts";
import { until } from "../support/until.ts";
import { agentStep, chain, retrying } from "../support/workflows.ts";

const test = testWithBatches({ workers: 2 });

const PROBE = "Reply with OK.";
const NO_QUOTA = { status: 429, error: { code: "insufficient_quota" } };

/** What is known of a model outlasts a test case, so each has its own. */
const ask = (model: string, fields: object = {}) => agentStep("ask", { ...fields }, { model: `scripted/${model}` });

const OUTAGES: Record<string, ScriptedReply> = {
  ProviderError: { status: 503 },
  ProviderAuthFailed: { status: 401 },
  QuotaExhausted: NO_QUOTA,
  RateLimited: { status: 429, headers: { "retry-after": "1" } },
};

test("each kind of outage holds a batch, which then goes on by itself", async ({ fleet, model }) => {
  const down = new Map(Object.entries(OUTAGES));
  model.script((call) => down.get(call.model) ?? "answer");

  const outages = Object.keys(OUTAGES).map(async (code) => {
    const batch = await submitBatch(fleet, chain(ask(code, retrying(1))), numbered(300));
    const calls = () => model.calls.filter((call) => call.model === code).length;
    const held = await batch.until(({ hold_reason }) => hold_reason?.includes(code));
    const callsWhenHeld = calls();
    await until(() => calls() > callsWhenHeld);

    expect(held).toMatchObject({
      status: "Running",
      hold_reason: expect.stringContaining(`"scripted/${code}" is down`),
    });
    expect(calls()).toBeLessThan(150);
    down.delete(code);
    const ended = await batch.untilAtRest();
    expect(ended).toMatchObject({ status: "Completed", counts: { completed: 300 } });
    expect(ended.hold_reason).toBeUndefined();
  });
  await Promise.all(outages);
});

test("a held task uses no attempt, however often it is tried", async ({ fleet, model }) => {
  model.script(() => (model.callsFor("ask").length <= 3 ? { status: 401 } : "answer"));
  const batch = await submitBatch(fleet, chain(ask("patient", retrying(2))), numbered(1));

  expect(await batch.untilAtRest()).toMatchObject({ counts: { completed: 1 } });
  const [{ run_id }] = await batch.results();
  expect(await fleet.runOf(run_id).events("RetryAttempted")).toEqual([]);
  expect(model.callsFor("ask")).toHaveLength(4);
});

test("a call that fails only after the outage has ended is not blamed on its item", async ({ fleet, model }) => {
  const [allSent, over] = [latch(), latch()];
  const isDown = () =>
    model.calls.filter(({ user }) => user === PROBE).length <= 1 && model.callsFor("ask").length <= 6;
  model.script(async (call) => {
    if (!isDown()) return "answer";
    if (call.user !== PROBE) await (inputOf(call) === "0" ? allSent : over).opened;
    return { status: 503 };
  });
  const batch = await submitBatch(fleet, chain(ask("late", retrying(1))), numbered(6));
  await until(() => model.calls.length === 6);

  allSent.open();
  await batch.until(({ counts }) => counts.completed === 1);
  over.open();

  expect(await batch.untilAtRest()).toMatchObject({ counts: { completed: 6 } });
});

test("with a fallback a batch is not held, and keeps its whole window", async ({ fleet, model }) => {
  const replies = latch();
  model.script(({ system }) => {
    if (system !== "spare") return NO_QUOTA;
    return model.callsFor("spare").length <= 300 ? "from the spare" : replies.opened.then(() => "from the spare");
  });
  const spare = agentStep("spare", {}, { model: "scripted/dime" });
  const batch = await submitBatch(fleet, chain(ask("broke", { fallback_step_id: "spare" }), spare), numbered(400));

  await until(() => model.callsFor("spare").length === 400);
  const during = await batch.get();
  replies.open();

  expect(during.hold_reason).toBeUndefined();
  expect(await batch.untilAtRest()).toMatchObject({ counts: { completed: 400 } });
  expect(model.callsFor("ask").length).toBeLessThan(150);
});

test.for([
  { among: "others", items: [{ input: "poison" }, ...numbered(30)] },
  { among: "none", items: [{ input: "poison" }] },
])(
  "an item that always gets a 500 fails after its attempts, among $among",
  async ({ among, items }, { fleet, model }) => {
    model.script((call) => (inputOf(call) === "poison" ? { status: 500 } : "answer"));

    const batch = await submitBatch(fleet, chain(ask(among, retrying(3, 50))), items);

    expect(await batch.untilAtRest()).toMatchObject({ counts: { failed: 1, completed: items.length - 1 } });
    expect(await batch.failures()).toMatchObject([{ code: "ProviderError" }]);
    expect(model.calls.filter((call) => inputOf(call) === "poison")).toHaveLength(3);
    expect(model.calls.filter(({ user }) => user === PROBE)).toHaveLength(1);
  },
);

test("a prompt that is too long fails at once, with no probe", async ({ fleet, model }) => {
  model.script(() => ({ status: 400, error: "The prompt is too long" }));

  const batch = await submitBatch(fleet, chain(ask("strict", retrying(3))), numbered(5));

  expect(await batch.untilAtRest()).toMatchObject({ counts: { failed: 5 } });
  expect(model.calls).toHaveLength(5);
});

test("a single run is told the true cause while a batch is held", async ({ fleet, model }) => {
  model.script(() => NO_QUOTA);
  const batch = await submitBatch(fleet, chain(ask("empty")), numbered(5));
  await batch.until(({ hold_reason }) => hold_reason);

  expect(await fleet.run(chain(ask("empty")))).toMatchObject({ status: "Failed", error: { code: "QuotaExhausted" } });
  expect(await batch.cancel()).toMatchObject({ counts: { failed: 0, cancelled: 5 } });
  await until(async () => (await keysOfRuns(fleet)).length === 0);
});

test("after Retry-After no item is tried sooner, and they do not all come back at once", async ({ fleet, model }) => {
  const callsOf = (item: string) => model.calls.filter((call) => inputOf(call) === item);
  let refusingUntil: number | undefined;
  model.script(({ receivedAt }) => {
    refusingUntil ??= receivedAt + 3000;
    return receivedAt < refusingUntil ? { status: 429, headers: { "retry-after": "3" } } : "answer";
  });
  const items = numbered(200);

  const batch = await submitBatch(fleet, chain(ask("busy", retrying(1))), items);

  expect(await batch.untilAtRest()).toMatchObject({ counts: { completed: 200 } });
  const retried = items.map(({ input }) => callsOf(input)).filter((calls) => calls.length > 1);
  expect(retried.length).toBeGreaterThan(0);
  for (const [first, second] of retried) expect(second.receivedAt - first.receivedAt).toBeGreaterThanOrEqual(3000);
  const served = model.calls.map(({ receivedAt }) => receivedAt).filter((time) => time >= refusingUntil!);
  expect(Math.max(...served) - Math.min(...served)).toBeGreaterThan(250);
});
