import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { type ScriptedModel, type ScriptedReply, startScriptedModel } from "../../../test/support/scripted-model.ts";
import { createModels, type ModelCall, type ModelsOptions } from "./index.ts";

const KEY = "sk-local-0123456789";
let server: ScriptedModel;
let notes: object[];

beforeEach(async () => {
  server = await startScriptedModel();
  notes = [];
});

afterEach(async () => {
  vi.unstubAllEnvs();
  await server.close();
});

function caller(options: Partial<ModelsOptions> = {}) {
  const price = { input: 2, cachedInput: 1, output: 10 };
  const models = createModels({
    providers: {
      local: { baseUrl: server.url, apiKeyEnv: "LOCAL_KEY", models: { "org/small": { price } } },
      keyless: { baseUrl: server.url },
    },
    defaultModel: undefined,
    env: {
      LOCAL_KEY: KEY,
      OPENAI_API_KEY: "sk-openai",
      OPENAI_ORG_ID: "org-1",
      OPENAI_BASE_URL: server.url,
      ANTHROPIC_BASE_URL: server.url,
      GEMINI_BASE_URL: server.url,
    },
    stubByDefault: false,
    ...options,
  });
  return (call: Partial<ModelCall> = {}) =>
    models.call({
      model: "local/org/small",
      agent: { instructions: "Be brief" },
      context: "Héllo",
      idempotencyKey: "task-1",
      signal: new AbortController().signal,
      note: (kind, fields) => notes.push({ kind, ...fields }),
      ...call,
    });
}

function answer(reply: ScriptedReply, call?: Partial<ModelCall>) {
  server.script(() => reply);
  return caller()(call);
}

describe("the request", () => {
  test("holds the instructions and the context, and nothing that the agent did not ask for", async () => {
    expect(await answer(" Hi\0 ")).toEqual({
      kind: "output",
      output: " Hi\0 ",
      usage: { promptTokens: 10, completionTokens: 5, costUsd: 0.00007 },
    });
    expect(server.calls[0]?.body).toEqual({
      model: "org/small",
      messages: [
        { role: "system", content: "Be brief" },
        { role: "user", content: "Héllo" },
      ],
    });
    expect(server.calls[0]?.headers).toMatchObject({ authorization: `Bearer ${KEY}`, "idempotency-key": "task-1" });
    const ids = { provider_id: "local", model_id: "org/small" };
    const tokens = { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 };
    expect(notes).toEqual([
      { kind: "ProviderRequestSent", ...ids, max_tokens: null, prompt_size_bytes: 14 },
      { kind: "ProviderResponseReceived", ...ids, tokens, latency_ms: expect.any(Number) },
    ]);
  });

  test.each([
    ["openai/o3", "max_completion_tokens"],
    ["local/org/small", "max_tokens"],
  ])("to %s names the token cap %s", async (model, field) => {
    await answer("ok", {
      model,
      agent: { instructions: "", params: { max_tokens: 50, temperature: 0, "x-note": "ours" } },
    });
    expect(server.calls[0]?.body).toEqual({
      model: expect.any(String),
      messages: [{ role: "user", content: "Héllo" }],
      temperature: 0,
      [field]: 50,
    });
  });

  test("carries OpenAI's credentials to OpenAI alone", async () => {
    for (const name of ["API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"]) vi.stubEnv(`OPENAI_${name}`, "leaked");
    vi.stubEnv("OPENAI_CUSTOM_HEADERS", "X-Team: leaked\nAuthorization: leaked\nIdempotency-Key: leaked");
    for (const model of ["keyless/m", "anthropic/m", "openai/m"]) await answer("ok", { model });

    const headers = server.calls.map((call) => call.headers);
    expect(JSON.stringify(headers)).not.toContain("leaked");
    expect(headers.map((sent) => [sent.authorization, sent["openai-organization"]])).toEqual([
      [undefined, undefined],
      [undefined, undefined],
      ["Bearer sk-openai", "org-1"],
    ]);
  });

  test("is not sent when this process lacks the provider", async () => {
    expect(await answer("ok", { model: "other/m" })).toMatchObject({ failure: { code: "ModelNotConfigured" } });
    expect(server.calls).toEqual([]);
  });
});

describe("a failure", () => {
  const gemini = (status: number, error: object) => ({
    status,
    raw: JSON.stringify([{ error: { code: status, ...error } }]),
  });

  test.each<[ScriptedReply, string, string, number?]>([
    [{ status: 429 }, "RateLimited", "throttled"],
    [{ status: 429, headers: { "retry-after": "120" } }, "RateLimited", "throttled", 120_000],
    [gemini(429, { details: [{ links: [] }, { retryDelay: "2.5s" }] }), "RateLimited", "throttled", 2500],
    [{ status: 429, error: { code: "insufficient_quota" } }, "QuotaExhausted", "none"],
    [{ status: 429, error: { type: "insufficient_quota", code: null } }, "QuotaExhausted", "none"],
    [{ status: 402 }, "QuotaExhausted", "none"],
    [{ status: 400, error: "Your credit balance is too low to access the API" }, "QuotaExhausted", "none"],
    [{ status: 401 }, "ProviderAuthFailed", "none"],
    [{ status: 403 }, "ProviderAuthFailed", "none"],
    [gemini(400, { message: "API key not valid." }), "ProviderAuthFailed", "none"],
    [{ status: 400, error: { code: "context_length_exceeded" } }, "ProviderError", "none"],
    [{ status: 404, raw: "" }, "ProviderError", "none"],
    [{ status: 307, headers: { location: "/v1/chat/completions" } }, "ProviderError", "none"],
    [{ status: 408 }, "ProviderError", "transient"],
    [{ status: 409 }, "ProviderError", "transient"],
    [{ status: 500, headers: { "x-should-retry": "true" } }, "ProviderError", "transient"],
    [{ status: 503, headers: { "retry-after-ms": "250" }, raw: "<html>" }, "ProviderError", "transient", 250],
    [{ reset: true }, "ProviderError", "transient"],
    [{ raw: "<html>", headers: { "content-type": "text/html" } }, "ProviderError", "transient"],
    [{ raw: '{"choices": [' }, "ProviderError", "transient"],
    [{ raw: '{"choices": []}' }, "ProviderError", "transient"],
    [{ raw: "null" }, "ProviderError", "transient"],
    [{ raw: "", status: 204 }, "ProviderError", "transient"],
    [{ content: 7 }, "ProviderError", "transient"],
    [{ content: "Half", finishReason: "error" }, "ProviderError", "transient"],
    [{ status: 400, error: { code: "content_filter" } }, "ModelRefused", "none"],
    [{ refusal: "I cannot" }, "ModelRefused", "policy"],
    [{ content: "Half", finishReason: "content_filter" }, "ModelRefused", "policy"],
    [{ content: "Half", finishReason: "length" }, "ReplyTruncated", "policy"],
    [{ content: null, finishReason: "length" }, "ReplyTruncated", "policy"],
    [{ content: null }, "EmptyReply", "transient"],
    [" \n", "EmptyReply", "transient"],
  ])("%j is %s, %s, after one request", async (reply, code, kind, retryAfterMs) => {
    const failure = expect.objectContaining({ code, recourse: { kind, retryAfterMs } });
    expect(await answer(reply)).toMatchObject({ kind: "failure", failure });
    expect(server.calls).toHaveLength(1);
    expect(notes.at(-1)).toMatchObject({ kind: kind === "throttled" ? "ProviderRateLimited" : "ProviderError" });
  });

  test("keeps the provider's words out of the summary and the notes, and the key out of everything", async () => {
    const outcome = await answer({ status: 401, error: `Bad key ${KEY} for Héllo ${"x".repeat(5000)}` });
    expect(outcome).toMatchObject({
      failure: {
        summary: 'The provider "local" answered 401 and refused the key in LOCAL_KEY',
        detail: `${"Bad key [redacted] for Héllo ".padEnd(2000, "x")}…`,
      },
    });
    expect(JSON.stringify(notes)).not.toMatch(/Héllo|sk-local/);
  });

  test("to connect is transient", async () => {
    const call = caller();
    await server.close();
    expect(await call()).toMatchObject({
      failure: {
        code: "ProviderError",
        recourse: { kind: "transient" },
        detail: expect.stringContaining("ECONNREFUSED"),
      },
    });
  });

  test.each([200, 500])("ends a %i whose body is past the limit", async (status) => {
    server.script(() => ({ status, raw: "x".repeat(1001) }));
    expect(await caller({ maxReplyBytes: 1000 })()).toMatchObject({
      failure: { code: "LimitExceeded", recourse: { kind: "none" } },
    });
  });

  test("still counts the tokens that were reported", async () => {
    expect(await answer({ finishReason: "length" })).toMatchObject({
      usage: { promptTokens: 10, completionTokens: 5 },
    });
  });
});

test("only the text parts of a reply in parts are its output", async () => {
  const content = [
    { type: "thinking", text: "Hmm" },
    { type: "text", text: "A" },
    { type: "text", text: "B" },
  ];
  expect(await answer({ content })).toMatchObject({ output: "AB" });
});

test.each([
  ["local/org/small", null, 0, 0, 0],
  ["local/org/small", { prompt_tokens: -1, completion_tokens: "5" }, 0, 0, 0],
  ["local/org/small", { prompt_tokens: 1e30, completion_tokens: 1.2 }, 1e8, 1, 200.00001],
  ["local/org/small", { prompt_tokens: 10, completion_tokens: 5, total_tokens: 110 }, 10, 100, 0.00102],
  ["local/org/small", { prompt_tokens: 10, prompt_tokens_details: { cached_tokens: 99 } }, 10, 0, 0.00001],
  ["local/gpt-4o", { prompt_tokens: 10 }, 10, 0, null],
  ["openai/no-such-model", { prompt_tokens: 10 }, 10, 0, null],
])("%s with the usage %j", async (model, usage, promptTokens, completionTokens, costUsd) => {
  expect((await answer({ content: "ok", usage }, { model })).usage).toEqual({
    promptTokens,
    completionTokens,
    costUsd,
  });
});

test.each([
  ["openai/gpt-4o-mini", "openai"],
  ["anthropic/claude-sonnet-4-5", "anthropic"],
  ["gemini/gemini-2.5-pro", "google"],
])("%s costs what the price table says, cached tokens included", async (model, providerId) => {
  const { calcPrice } = await import("@pydantic/genai-prices");
  const listed = calcPrice({ input_tokens: 300_000, cache_read_tokens: 400, output_tokens: 50 }, model.split("/")[1], {
    providerId,
  });
  const usage = { prompt_tokens: 300_000, completion_tokens: 50, prompt_tokens_details: { cached_tokens: 400 } };
  expect((await answer({ content: "ok", usage }, { model })).usage.costUsd).toBe(listed!.total_price);
});

test.each(["headers", "body"] as const)("the signal ends a call that is silent in its %s", async (stall) => {
  const controller = new AbortController();
  const outcome = answer({ stall }, { signal: controller.signal });
  await expect.poll(() => server.calls).toHaveLength(1);

  const reason = new Error("The step timed out");
  controller.abort(reason);
  await expect(outcome).rejects.toBe(reason);
  await expect.poll(() => server.calls[0]?.aborted).toBe(true);
});

test("calls run side by side, and later ones reuse their connections", async () => {
  const inFlight = 100;
  let held: (() => void)[] = [];
  server.script(async ({ user }) => {
    await new Promise<void>((resolve) => {
      if (held.push(resolve) < inFlight) return;
      for (const release of held) release();
      held = [];
    });
    return user;
  });

  const call = caller();
  const contexts = Array.from({ length: inFlight }, (_, index) => `call ${index}`);
  for (let wave = 0; wave < 5; wave++) {
    const outcomes = await Promise.all(contexts.map((context) => call({ context })));
    expect(outcomes).toMatchObject(contexts.map((output) => ({ output })));
  }
  expect(server.connectionsAccepted()).toBeLessThanOrEqual(2 * inFlight);
});
