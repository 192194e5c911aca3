import { expect } from "vitest";
import { until } from "../support/until.ts";
import { agentStep, chain, retrying } from "../support/workflows.ts";
import { answer, echo, MODEL_KEY, scenarios, times } from "./scenario.ts";

// One slot to a worker, so that a wait which held its slot would hold up everything.
const test = scenarios({ DROVER_CONCURRENCY: "1" });

const tooMany = (seconds: number) => ({ status: 429, headers: { "retry-after": String(seconds) } });

test("runs that are told to wait come back no sooner, spread out, having used no attempt", async ({ fleet, model }) => {
  const callsOf = (input: string) => model.calls.filter(({ user }) => user === input);
  model.script(({ user }) => (callsOf(user).length === 1 ? tooMany(2) : "ok"));
  const runs = await Promise.all(
    times(20, (index) => fleet.submit(chain(agentStep("a", retrying(1))), { input: `${index}` })),
  );

  for (const [index, run] of runs.entries()) {
    expect((await run.untilSettled()).status).toBe("Completed");
    const [refused, repeated] = callsOf(`## Run input\n${index}`);
    expect(repeated.receivedAt - refused.receivedAt).toBeGreaterThanOrEqual(2000);
  }
  const waits = await fleet.sql(`
    select (decision->>'dueAt')::float8 - date_part('epoch', finished_at) * 1000 as ms from attempts where error is not null
  `);
  const waitsMs = waits.map(({ ms }) => ms);
  expect(Math.max(...waitsMs) - Math.min(...waitsMs)).toBeGreaterThan(100);
  expect(await runs[0].events("ProviderRateLimited")).toMatchObject([{ retry_after_seconds: 2 }]);
  expect(await runs[0].steps()).toMatchObject([{ attempts: 1 }]);
});

test("200 runs that wait on a 429 hold no slot", async ({ fleet, model }) => {
  answer(model, { a: tooMany(3600) });
  // A model of its own, since this pauses the model's batches for a minute.
  const step = agentStep("a", retrying(3), { model: "scripted/crowded" });
  const runs = await Promise.all(times(200, () => fleet.submit(chain(step))));
  await until(() => model.calls.length >= 200);

  expect((await fleet.run(chain(echo("other", "passed")))).result?.output).toBe("passed");
  await runs[199].untilStatus("Retrying");
  expect(model.calls).toHaveLength(200);
});

test.for([
  ["ten 429s in a row", tooMany(0), "RateLimited", 10],
  ["an empty quota", { status: 429, error: { code: "insufficient_quota" } }, "QuotaExhausted", 1],
  ["a bad key", { status: 401 }, "ProviderAuthFailed", 1],
  ["too long a prompt", { status: 400, error: { code: "context_length_exceeded" } }, "ProviderError", 1],
  ["a 500 every time", { status: 500 }, "ProviderError", 3],
  ["a dropped connection", { reset: true }, "ProviderError", 3],
  ["a body that is not JSON", { raw: "<html>" }, "ProviderError", 3],
  ["a refusal", { refusal: "No." }, "ModelRefused", 3],
  ["a filtered reply", { content: "", finishReason: "content_filter" }, "ModelRefused", 3],
  ["an empty reply", { content: " " }, "EmptyReply", 3],
  ["a cut-off reply", { content: "The first ha", finishReason: "length" }, "ReplyTruncated", 3],
] as const)("a step with three attempts meets %s", async ([, reply, code, requests], { fleet, model }) => {
  answer(model, { a: reply });
  const run = await fleet.submit(chain(agentStep("a", retrying(3))));

  expect((await run.untilSettled()).error).toMatchObject({ code, step_id: "a" });
  expect(model.calls).toHaveLength(requests);
  expect(await run.events("ProviderRequestSent")).toHaveLength(requests);
  expect(new Set(model.calls.map(({ headers }) => headers["idempotency-key"])).size).toBe(1);
});

test.for([
  [{ status: 500 }, 3],
  [{ refusal: "No." }, 1],
  [{ status: 429, error: { code: "insufficient_quota" } }, 1],
  [{ status: 401 }, 1],
] as const)("with no policy, %j is sent %i times before the fallback", async ([reply, requests], { fleet, model }) => {
  answer(model, { a: reply });

  const run = await fleet.run(chain(agentStep("a", { fallback_step_id: "b" }), agentStep("b")));

  expect(run.result?.output).toBe("b");
  expect(model.callsFor("a")).toHaveLength(requests);
});

test("an agent's provider gets its own key, model and parameters", async ({ fleet, model }) => {
  const provider = { provider_id: "keyed", model: "big", api_key_env: "TEST_MODEL_KEY", params: { max_tokens: 7 } };

  await fleet.run(chain(agentStep("a", {}, { provider }), agentStep("b")));

  expect(model.calls[0]).toMatchObject({
    body: { model: "big", max_tokens: 7 },
    headers: { authorization: `Bearer ${MODEL_KEY}` },
  });
  expect(model.calls[1].headers).not.toHaveProperty("authorization");
});

const usage = (calls: number) => ({
  prompt_tokens: 10 * calls,
  completion_tokens: 5 * calls,
  cost_usd: expect.closeTo(0.000_02 * calls, 10),
});

test("tokens and cost add up by step and run, failed attempts included", async ({ fleet, model }) => {
  answer(model, { a: [{ refusal: "No." }, "Yes."] });
  const run = await fleet.submit(chain(agentStep("a", retrying(2)), echo("b", 1), agentStep("c")));

  expect((await run.untilSettled()).usage).toEqual(usage(3));
  expect((await run.steps()).map((step) => step.usage)).toEqual([usage(2), usage(0), usage(1)]);
  expect(await run.trace()).toMatchObject({
    total_tokens: { prompt_tokens: 30, completion_tokens: 15, total_tokens: 45 },
    steps: [30, 0, 15].map((total_tokens) => ({ tokens: { total_tokens } })),
  });
});

test.for([
  ["scripted/small", usage(3)],
  ["scripted/unpriced", { ...usage(3), cost_usd: null }],
] as const)("a batch on %s adds up its runs' usage", async ([model, total], { fleet: { client } }) => {
  const items = times(3, () => ({ input: "go" }));
  const { batch_id } = await client.batches.submit({ ...chain(agentStep("a", {}, { model })), items });

  expect((await client.batches.wait(batch_id)).usage).toEqual(total);
  expect((await client.runs.list({ batch_id })).runs[0].usage.cost_usd === null).toBe(total.cost_usd === null);
});
