import { expect, test } from "vitest";
import { DEFAULT_LIMITS } from "../limits.ts";
import { readPublishRequest } from "./read-publish-request.ts";

const agent = { id: "writer", instructions: "Write." };
const step = { id: "draft", agent_id: "writer" };
const node = (id) => ({ id, step_ref: "draft" });
const times = (length, make) => Array.from({ length }, (_, index) => make(index));

function problemsIn(workflow, agents = [agent], limits = {}) {
  const body = { workflow: { name: "w", steps: [step], ...workflow }, agents };
  return readPublishRequest(body, { ...DEFAULT_LIMITS, ...limits }).problems;
}

const withStep = (keys) => ({ steps: [{ ...step, ...keys }] });
const withGraph = (keys) => ({ graph: { entry_node: "a", nodes: [node("a")], ...keys } });
const withEdge = (keys) => withGraph({ edges: [{ from: "a", ...keys }] });
const withJoins = (...join_nodes) => withGraph({ join_nodes });
const withRetry = (keys) => ({ retry_policy: { max_attempts: 2, ...keys } });
const binding = { id: "b", attach_to_step_id: "draft" };

test.each([
  ["/name", "cannot be blank", { name: " " }],
  ["/name", "U+0000", { name: "a\0" }],
  ["/name", "lone surrogate", { name: "\ud800" }],
  ["/name", "at most 256", { name: "n".repeat(257) }],
  ["/steps", "no steps", { steps: [] }],
  ["/steps", "Expected a list", { steps: {} }],
  ["/steps", "Every step is on standby", withStep({ standby: true })],
  ["/steps/1/id", "already used at /workflow/steps/0/id", { steps: [step, step] }],
  ["/steps/0/type", 'one of "agent", "tool"', withStep({ type: "foreach" })],
  ["/steps/0/tool", 'another "type"', withStep({ tool: "t" })],
  ["/steps/0/promt", 'Did you mean "prompt"?', withStep({ promt: "" })],
  ["/steps/0/timeout", 'Did you mean "timeout_seconds"?', withStep({ timeout: 1 })],
  ["/steps/0/a~1b", 'begin a key of your own with "x-"', withStep({ "a/b": 1 })],
  ["/steps/0/__proto__", "Unknown key", withStep(JSON.parse('{"__proto__": {}}'))],
  ["/steps/0/agent_id", "is missing", withStep({ agent_id: null })],
  ["/steps/0/agent_id", 'Did you mean "writer"?', withStep({ agent_id: "writr" })],
  ["/steps/0/order", "whole number", withStep({ order: 1.5 })],
  ["/steps/0/timeout_seconds", "at most 31536000", withStep({ timeout_seconds: 1e12 })],
  ["/steps/0/fallback_step_id", "No step", withStep({ fallback_step_id: "gone" })],
  ["/steps/0/fallback_step_id", '"draft" -> "draft"', withStep({ fallback_step_id: "draft" })],
  ["/steps/0/save_as", "begins with a key", withStep({ save_as: "$" })],
  ["/steps/0/save_as", "9999", withStep({ save_as: "a[4000000000]" })],
  ["/steps/0/save_as", '"__proto__"', withStep({ save_as: "a.__proto__.b" })],
  ["/steps/0/prompt", 'no variable "output"', withStep({ prompt: "{{ output }}" })],
  ["/steps/0/prompt", 'Did you mean "draft"?', withStep({ prompt: "{{ steps.drat.output }}" })],
  ["/steps/0/args/to/1", "column", { steps: [{ type: "tool", tool: "t", args: { to: ["", "{{ 1 + }}"] } }] }],
  ["/retry_policy/max_backoff_ms", "shorter than the first", withRetry({ backoff_ms: 9, max_backoff_ms: 8 })],
  ["/retry_policy/backoff_ms", "together", withRetry({ backoff: { kind: "fixed" }, backoff_ms: 1 })],
  ["/execution_mode", "there is no graph", { execution_mode: "graph" }],
  ["/execution_mode", "cannot have a graph", { execution_mode: "Linear", ...withGraph({}) }],
  ["/edges", "Move it inside", { edges: [], ...withGraph({}) }],
  ["/entry_node", "is missing", { nodes: [node("a")] }],
  ["/nodes/0/agent_id", "No agent", { entry_node: "a", nodes: [{ id: "a", agent_id: "gone" }] }],
  ["/graph/entry_node", "No node", withGraph({ entry_node: "gone" })],
  ["/graph/nodes", "empty", withGraph({ nodes: [] })],
  ["/graph/nodes/0/step_ref", "is missing", withGraph({ nodes: [{ id: "a" }] })],
  ["/graph/nodes/0/step_id", "No step", withGraph({ nodes: [{ id: "a", step_id: "gone" }] })],
  ["/graph/nodes/0/inputs", "a list or an object", withGraph({ nodes: [{ ...node("a"), inputs: "k" }] })],
  ["/graph/nodes/0/outputs/k", "empty key", withGraph({ nodes: [{ ...node("a"), outputs: { k: "a..b" } }] })],
  ["/graph/nodes/1/id", "already used", withGraph({ nodes: [node("a"), node("a")] })],
  ["/graph/nodes/1/id", "No edges lead", withGraph({ nodes: [node("a"), node("b")] })],
  ["/graph/edges/0/from", "No node", withEdge({ from: "gone" })],
  ["/graph/edges/0/to", "No node", withEdge({ to: "gone" })],
  ["/graph/edges/0/otherwise", "together", withEdge({ condition: "yes", otherwise: true })],
  ["/graph/edges/0/when", 'no variable "score"', withEdge({ when: "score > 1" })],
  ["/graph/edges/0/condition", "column", withEdge({ condition: "score >" })],
  ["/graph/join_nodes/0/id", "No node", withJoins({ id: "gone", wait_for: ["a"] })],
  ["/graph/join_nodes/0/wait_for", "empty", withJoins({ id: "a", wait_for: [] })],
  ["/graph/join_nodes/0/wait_for/0", "No node", withJoins({ id: "a", wait_for: ["gone"] })],
  ["/graph/join_nodes/1/id", "each join once", withJoins(...times(2, () => ({ id: "a", wait_for: ["a"] })))],
  ["/external_bindings/1/id", "already used", { external_bindings: [binding, binding] }],
  ["/external_bindings/0/attach_to_step_id", "No step", { external_bindings: [{ id: "b", attach_to_step_id: "x" }] }],
  ["/external_bindings/0/outcome_schema", "JSON Schema", { external_bindings: [{ ...binding, outcome_schema: [] }] }],
  ["/agents", "also listed at /agents", { agents: [agent] }],
])("in a workflow, %s: %s", (path, words, workflow) => {
  expect(problemsIn(workflow)).toEqual([{ path: `/workflow${path}`, message: expect.stringContaining(words) }]);
});

test("a step may have the id of its agent", () => {
  expect(problemsIn(withStep({ id: "writer" }))).toBeUndefined();
});

const provider = { provider_id: "openai", model: "m" };

test.each([
  ["/id", "A different agent at /agents/0", { id: "writer" }],
  ["/model", '"provider/model"', { model: "gpt" }],
  ["/provider", "together", { model: "stub", provider }],
  ["/provider/base_url", "cannot set a base URL", { provider: { ...provider, base_url: "http://localhost" } }],
  ["/params", 'inside "provider"', { params: {}, provider: { ...provider, params: {} } }],
  ["/context/include_prior_steps", 'Did you mean "last"?', { context: { include_prior_steps: "Last" } }],
  ["/tools/0/input_schema", "JSON Schema", { tools: [{ name: "t", input_schema: "object" }] }],
  ["/output_schema", "JSON Schema", { output_schema: 1 }],
])("in an agent, %s: %s", (path, words, keys) => {
  expect(problemsIn({}, [agent, { id: "other", instructions: "", ...keys }])).toEqual([
    { path: `/agents/1${path}`, message: expect.stringContaining(words) },
  ]);
});

test("a guard may read state keys bare, and an expression may name a node", () => {
  expect(problemsIn(withEdge({ condition: "score > 1 && steps.a.output == output" }))).toBeUndefined();
});

test("problems of shape and of reference come together, under the author's spelling", () => {
  const definition = {
    name: "w",
    steps: [
      { id: "a", agent_id: "nobody", order: 0.5, fallback_step_id: "b" },
      { id: "b", type: "loop", fallback_step_id: "a" },
    ],
    execution_mode: "linear",
    graph: { entry_node: "n", nodes: [{ id: "n", step_id: "c", colour: "red" }], edges: [{ from: "n", to: "m" }] },
  };
  const { problems } = readPublishRequest({ definition, agents: [{ id: "x" }], published_by: "\0" }, DEFAULT_LIMITS);
  expect(problems.map(({ path }) => path)).toEqual([
    "/published_by",
    "/definition/steps/0/order",
    "/definition/steps/1/type",
    "/definition/graph/nodes/0/colour",
    "/definition/execution_mode",
    "/agents/0/instructions",
    "/definition/graph/nodes/0/step_id",
    "/definition/steps/1/fallback_step_id",
    "/definition/steps/0/agent_id",
    "/definition/graph/edges/0/to",
  ]);
});

test("a flood of problems is cut at 100", () => {
  const tools = times(150_000, () => ({ name: "t", input_schema: 1 }));
  expect(problemsIn({}, [{ ...agent, tools }])).toHaveLength(100);
});

test("a chain of as many steps and fallbacks as the limit allows is valid", () => {
  const steps = times(1000, (i) => ({ id: `s${i}`, agent_id: "writer", fallback_step_id: i ? `s${i - 1}` : null }));
  const nodes = steps.map(({ id }) => ({ id, step_ref: id }));
  const edges = times(999, (i) => ({ from: `s${i}`, to: `s${i + 1}` }));
  expect(problemsIn({ steps, graph: { entry_node: "s0", nodes, edges } })).toBeUndefined();
});

test.each([
  ["/steps", { steps: times(3, () => "unread") }],
  ["/graph/nodes", withGraph({ nodes: times(3, () => "unread") })],
  ["/graph/edges", withGraph({ edges: times(21, () => "unread") })],
  ["", { steps: [step, { agent_id: "writer" }], ...withGraph({ nodes: [{ id: "a", agent_id: "writer" }] }) }],
])("a workflow past the step limit at %j is refused for that alone", (path, workflow) => {
  expect(problemsIn(workflow, [agent], { maxSteps: 2 })).toEqual([
    { path: `/workflow${path}`, message: expect.stringContaining("DROVER_MAX_STEPS=2") },
  ]);
});
