import { expect, test } from "vitest";
import { createModels, type ModelsOptions, providersSchema } from "./index.ts";

const local = { baseUrl: "http://127.0.0.1:1/v1" };
const openai = { env: { OPENAI_API_KEY: "key" } };
const dev = { stubByDefault: true };

function models(options: Partial<ModelsOptions>) {
  return createModels({ providers: {}, defaultModel: undefined, env: {}, stubByDefault: false, ...options });
}

test.each([
  [{}, { model: "stub" }, "stub"],
  [{ defaultModel: "stub" }, {}, "stub"],
  [dev, {}, "stub"],
  [dev, { model: "anthropic/claude", api_key_env: "MY_KEY" }, "stub"],
  [{ ...dev, providers: { openai: { models: { o3: { rpm: 1 } } } } }, { model: "openai/o3" }, "stub"],
  [{ ...openai, defaultModel: "openai/o3" }, {}, "openai/o3"],
  [openai, { model: "openai/o3", api_key_env: "OPENAI_API_KEY" }, "openai/o3"],
  [{ env: { GEMINI_BASE_URL: local.baseUrl } }, { model: "gemini/flash" }, "gemini/flash"],
  [{ providers: { openai: { apiKeyEnv: "TEAM_KEY" } } }, { model: "openai/o3", api_key_env: "TEAM_KEY" }, "openai/o3"],
  [{ providers: { local } }, { model: "local/org/small" }, "local/org/small"],
])("with %j, the agent %j uses %s", (options, agent, model) => {
  expect(models(options).resolve({ id: "writer", ...agent })).toEqual({ ok: true, model });
});

test.each([
  [{}, {}, "model", "set DROVER_DEFAULT_MODEL"],
  [{ ...dev, ...openai }, {}, "model", "set DROVER_DEFAULT_MODEL"],
  [{ ...dev, ...openai }, { model: "gemini/flash" }, "model", "Set GEMINI_API_KEY"],
  [{ env: { OPENAI_API_KEY: " " } }, { model: "openai/o3" }, "model", "Set OPENAI_API_KEY"],
  [dev, { model: "constructor/m" }, "model", 'Add it under "providers"'],
  [{ ...openai, defaultModel: "o3" }, {}, "model", 'the default model "o3", which is not of the form'],
  [openai, { model: "openai/o3", api_key_env: "DATABASE_URL" }, "api_key_env", "takes its key from OPENAI_API_KEY"],
  [
    { ...openai, providers: { local } },
    { model: "local/m", api_key_env: "OPENAI_API_KEY" },
    "api_key_env",
    "has no key",
  ],
])("with %j, the agent %j is refused", (options, agent, field, message) => {
  expect(models(options).resolve({ id: "writer", ...agent })).toEqual({
    ok: false,
    field,
    message: expect.stringContaining(message),
  });
});

test("stub stands in only while no provider is configured", () => {
  expect([dev, { ...dev, ...openai }, {}].map((options) => models(options).usesStubByDefault)).toEqual([
    true,
    false,
    false,
  ]);
});

test("a base URL that is not one is refused at start-up", () => {
  expect(() => models({ env: { OPENAI_BASE_URL: "localhost:8000" } })).toThrow("OPENAI_BASE_URL: Expected an http");
});

test("a model's limits come from the config", () => {
  const providers = providersSchema.parse({ local: { ...local, models: { "org/small": { rpm: 5, concurrency: 2 } } } });
  expect(models({ providers }).limitsOf("local/org/small")).toEqual({ rpm: 5, concurrency: 2 });
});

test.each([
  [{ local: {} }, "local.baseUrl"],
  [{ local: { baseUrl: "ftp://host" } }, "local.baseUrl"],
  [{ local: { ...local, apiKey: "sk-1" } }, "local"],
  [{ local: { ...local, apiKeyEnv: "sk-1" } }, "local.apiKeyEnv"],
  [{ local: { ...local, models: { m: { price: { input: -1, output: 1 } } } } }, "local.models.m.price.input"],
  [{ "a/b": local }, "a/b"],
  [{ stub: local }, "stub"],
  [{ OpenAI: local }, "OpenAI"],
])("the config %j is refused at %s", (config, path) => {
  expect(providersSchema.safeParse(config).error?.issues.map((issue) => issue.path.join("."))).toEqual([path]);
});
