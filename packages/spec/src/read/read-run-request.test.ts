import { expect, test } from "vitest";
import { checkStubKeys } from "../checks/check-stubs.ts";
import { DEFAULT_LIMITS } from "../limits.ts";
import { readRunRequest } from "./read-run-request.ts";

const read = (body, limits = {}) => readRunRequest(body, { ...DEFAULT_LIMITS, ...limits });
const agents = [{ id: "a", instructions: "Go." }];
const workflow = { name: "w", steps: [{ id: "draft", order: 7, agent_id: "a" }] };
const inline = { workflow, agents, input: "hi" };
const byReference = { workflow_ref: { name: "w" }, input: "hi" };

test("a reference without a version means any, and the initial state becomes the state", () => {
  const exec_config = { initial_state: { k: 1 }, step_timeout_secs: 0.5 };
  expect(read({ ...byReference, exec_config }).value).toStrictEqual({
    source: { kind: "ref", name: "w", version: "*" },
    input: "hi",
    state: { k: 1 },
    execConfig: { step_timeout_secs: 0.5 },
  });
});

test("input, state and metadata are passed on untouched", () => {
  const text = '{"__proto__":{"a":null},"nul":"\\u0000"}';
  const { value } = read({ ...inline, input: " \0\ud800", state: JSON.parse(text), metadata: JSON.parse(text) });
  expect([value.input, JSON.stringify(value.state), JSON.stringify(value.metadata)]).toEqual([" \0\ud800", text, text]);
});

test("agents may stand inside the workflow, or be left out when no step needs one", () => {
  expect(read({ workflow: { ...workflow, agents }, input: "hi" }).value).toEqual(read(inline).value);
  expect(read({ workflow: { name: "w", steps: [{ type: "tool", tool: "t" }] }, input: "hi" }).ok).toBe(true);
});

test.each([
  ["", "Expected an object", []],
  ["/workflow", "is missing", { input: "hi" }],
  ["/workflow", "Expected an object", { ...inline, workflow: "w" }],
  ["/workflow/steps/0/agent_id", "No agent", { workflow, input: "hi" }],
  ["/agents", "Expected a list", { ...inline, agents: {} }],
  ["/workflow_ref", "together", { ...inline, ...byReference }],
  ["/workflow_ref/version", "U+0000", { workflow_ref: { name: "w", version: "\0" }, input: "hi" }],
  ["/agents", "its own agents", { ...byReference, agents }],
  ["/input", "blank", { ...inline, input: " \n" }],
  ["/input", "is missing", { workflow, agents }],
  ["/state", "the same thing", { ...inline, state: {}, exec_config: { initial_state: {} } }],
  ["/state/n", "Infinity", { ...inline, state: JSON.parse('{"n": 1e999}') }],
  ["/exec_config/step_timeout_secs", "above 0", { ...inline, exec_config: { step_timeout_secs: -1 } }],
  ["/exec_config/test/steps/drat", '"draft"?', { ...inline, exec_config: { test: { steps: { drat: {} } } } }],
  ["/flow", "does not support", { flow: {}, input: "hi" }],
  ["/budget/max_tokens", "at least 1", { ...inline, budget: { max_tokens: 0 } }],
  ["/sample", "Unknown key", { ...inline, sample: 1 }],
  ["/webhook_url", "does not support", { ...inline, webhook_url: "http://localhost" }],
])("refuses %j: %s", (path, words, body) => {
  expect(read(body).problems).toEqual([{ path, message: expect.stringContaining(words) }]);
});

test("sizes are counted in bytes", () => {
  expect(read({ ...inline, input: "€€€" }, { maxValueBytes: 9 }).ok).toBe(true);
  expect(read({ ...inline, input: "€€€.", state: { key: "value" } }, { maxValueBytes: 9 }).problems).toEqual([
    { path: "/input", message: expect.stringContaining("10 bytes, more than DROVER_MAX_VALUE_BYTES=9") },
    { path: "/state", message: expect.stringContaining("DROVER_MAX_VALUE_BYTES=9") },
  ]);
});

test("stubs are keyed by id or by order, and are checked once a reference is resolved", () => {
  const stubs = { draft: { output: { a: 1 } }, step_7: { fail_times: 1, then_output: "ok" } };
  const { source, execConfig } = read({ ...inline, exec_config: { test: { steps: stubs } } }).value;
  expect(execConfig.test).toStrictEqual({ stub_responses: stubs });

  const body = { ...byReference, exec_config: { test: { steps: { ...stubs, step_1: {} } } } };
  expect(checkStubKeys(source.definition.workflow, read(body).value.execConfig, body)).toEqual([
    { path: "/exec_config/test/steps/step_1", message: expect.stringContaining("names no step") },
  ]);
});

test("the same workflow gives the same object, which its sender cannot change", () => {
  const body = () => ({ workflow: { name: "w", steps: [{ type: "tool", tool: "t", args: { n: 1 } }] }, input: "hi" });
  const first = body();
  const { definition } = read(first).value.source;
  first.workflow.steps[0].args.n = 2;

  expect(read({ ...body(), input: "other" }).value.source.definition).toBe(definition);
  expect(definition.workflow.steps[0].args).toEqual({ n: 1 });
  expect(read(first).value.source.definition.workflow.steps[0].args).toEqual({ n: 2 });
  expect(read(body(), { maxSteps: 0 }).ok).toBe(false);
});
