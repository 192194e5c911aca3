import { Ajv } from "ajv";
import { describe, expect, test } from "vitest";
import { workflowFileJsonSchema } from "../json-schema.ts";
import { DEFAULT_LIMITS } from "../limits.ts";
import { readWorkflowFile } from "./read-workflow-file.ts";

const fitsJsonSchema = new Ajv({ allowUnionTypes: true }).compile(workflowFileJsonSchema());

/** Every spelling must also satisfy the schema that editors use. */
function read(file) {
  const checked = readWorkflowFile(file, DEFAULT_LIMITS);
  expect(checked.problems).toBeUndefined();
  expect(fitsJsonSchema(file), JSON.stringify(fitsJsonSchema.errors)).toBe(true);
  return checked.value.definition;
}

const workflowWith = (keys) => read({ name: "w", steps: [{ id: "s", agent_id: "a" }], ...keys }).workflow;
const agentWith = (keys) =>
  read({ name: "w", steps: [{ agent_id: "a" }], agents: [{ id: "a", instructions: "Go.", ...keys }] }).agents[0];

test("the shortest workflow gets its defaults and nothing else", () => {
  expect(
    read({
      name: "w",
      steps: [{ agent_id: "a" }, { type: "tool", tool: "t" }],
      agents: [{ id: "a", instructions: "" }],
    }),
  ).toStrictEqual({
    workflow: {
      name: "w",
      execution_mode: "linear",
      steps: [
        { id: "step_1", order: 1, type: "agent", agent_id: "a" },
        { id: "step_2", order: 2, type: "tool", tool: "t", args: {} },
      ],
    },
    agents: [
      {
        id: "a",
        name: "a",
        role: "a",
        instructions: "",
        context: { include_prior_steps: "all", include_run_input: true, max_prior_step_chars: 4096 },
      },
    ],
  });
});

test("filled ids and orders pass over those the author used", () => {
  const { workflow } = read({
    name: "w",
    steps: [{ agent_id: "step_3" }, { id: "step_1", order: 1, agent_id: "step_3" }, { agent_id: "step_3" }],
    agents: [{ id: "step_3", instructions: "" }],
  });
  expect(workflow.steps.map(({ id, order }) => [id, order])).toEqual([
    ["step_1_2", 2],
    ["step_1", 1],
    ["step_3_2", 3],
  ]);
});

test("null is absent, and annotations are kept", () => {
  const notes = { "x-owner": null, x_team: "ops", description: "d", metadata: { a: 1 }, $schema: "s" };
  const step = { id: null, type: null, agent_id: "a", hitl: null, fallback_step_id: null, ...notes };
  expect(workflowWith({ execution_mode: "Linear", graph: null, steps: [step], ...notes })).toStrictEqual({
    name: "w",
    execution_mode: "linear",
    steps: [{ id: "step_1", order: 1, type: "agent", agent_id: "a", ...notes }],
    ...notes,
  });
});

test("a graph as a client library sends it", () => {
  const graph = {
    entry_node: "n",
    nodes: [{ id: "n", step_id: "s", inputs: ["a.b"], outputs: { kind: "$.labels[0]" } }],
    edges: [{ from: "n", to: null, condition: null, otherwise: false }],
  };
  const workflow = workflowWith({ graph });
  expect(workflow.execution_mode).toBe("graph");
  expect(workflow.graph).toStrictEqual({
    entry_node: "n",
    nodes: [{ id: "n", step_ref: "s", inputs: ["a.b"], outputs: { kind: "$.labels[0]" } }],
    edges: [{ from: "n", on: "success" }],
    max_iterations: 100,
    join_nodes: [],
  });
});

test("a graph at the top level, whose nodes name agents", () => {
  const { workflow } = read({
    name: "w",
    entry_node: "draft",
    nodes: [
      { id: "draft", agent_id: "editor" },
      { id: "editor", agent_id: "editor" },
    ],
    edges: [{ from: "draft", to: "editor" }],
    agents: [{ id: "editor", instructions: "" }],
  });
  expect(workflow.steps.map(({ id, agent_id }) => [id, agent_id])).toEqual([
    ["draft", "editor"],
    ["editor_2", "editor"],
  ]);
  expect(workflow.graph.nodes.map((node) => node.step_ref)).toEqual(["draft", "editor_2"]);
  expect(workflow).not.toHaveProperty("nodes");
});

const exponential = (base_ms, max_ms) => ({ kind: "exponential", base_ms, multiplier: 2, max_ms, jitter_ms: 0 });
const linear = (base_ms, increment_ms) => ({ kind: "linear", base_ms, increment_ms, max_ms: 30_000, jitter_ms: 0 });

test.each([
  [{}, exponential(500, 30_000)],
  [{ backoff_ms: 20, max_backoff_ms: 80 }, exponential(20, 80)],
  [{ backoff_ms: 0, max_backoff_ms: 0 }, exponential(0, 0)],
  [{ max_backoff_ms: 100 }, exponential(100, 100)],
  [{ backoff: { kind: "exponential", base_ms: 60_000 } }, exponential(60_000, 60_000)],
  [{ backoff: { kind: "linear", base_ms: 10, increment_ms: 3 } }, linear(10, 3)],
  [{ backoff: { kind: "linear", base_ms: 10, multiplier: 1.5 } }, linear(10, 15)],
  [{ backoff: { kind: "fixed", base_ms: 7 } }, { kind: "constant", delay_ms: 7, jitter_ms: 0 }],
  [{ backoff: { kind: "constant", delay_ms: 7, jitter_ms: 2 } }, { kind: "constant", delay_ms: 7, jitter_ms: 2 }],
])("the retry policy %j", (written, backoff) => {
  const { retry_policy } = workflowWith({ retry_policy: { max_attempts: 3, ...written } });
  expect(retry_policy).toStrictEqual({ max_attempts: 3, backoff });
});

test("a binding in the spelling of ArcFlow's guides", () => {
  const recovery = { max_attempts: 3, on_failure: "retry_with_backoff" };
  const binding = { id: "b", kind: "http_callback", attach_to_step_id: "s", mode: "async", recovery };
  expect(workflowWith({ external_bindings: [binding] }).external_bindings).toStrictEqual([
    {
      ...binding,
      mode: "async_callback",
      recovery: { max_retries: 2, on_needs_input: "agent_reask", on_fatal: "fail_run" },
    },
  ]);
});

describe("agents", () => {
  test.each([
    [{ model: "OpenAI/GPT-x" }, { model: "openai/GPT-x" }],
    [{ model: "MyHost/org/small" }, { model: "MyHost/org/small" }],
    [{ provider: "gemini/flash" }, { model: "gemini/flash" }],
    [{ provider: { provider_id: "stub", model: "stub-v1", api_key_env: "" } }, { model: "stub" }],
    [
      { provider: { provider_id: "Anthropic", model: "m", api_key_env: "KEY", params: { temperature: 0 } } },
      { model: "anthropic/m", api_key_env: "KEY", params: { temperature: 0 } },
    ],
  ])("the model %j", (written, canonical) => {
    expect(agentWith(written)).toStrictEqual({ ...agentWith({}), ...canonical });
  });

  test.each([
    [true, "all"],
    [false, "none"],
    ["last", "last"],
  ])("include_prior_steps: %j", (written, canonical) => {
    expect(agentWith({ context: { include_prior_steps: written } }).context.include_prior_steps).toBe(canonical);
  });

  test("memory in the spelling of ArcFlow's guides", () => {
    const embedding = { provider: "p", model: "m" };
    const retrieval = { mode: "sparse", rerank: { provider: "cohere", model: "r", top_n: 3 } };
    const written = { memory_type: "vector", scope: "run", embedding, retrieval, chunking: { chunk_overlap: 9 } };
    expect(agentWith({ memory_config: written }).memory_config).toMatchObject({
      memory_type: "Vector",
      scope: "Run",
      embedding,
      retrieval,
      chunking: { overlap: 9, chunk_size: 512 },
    });
  });

  test("the same agent listed again, in another spelling, is merged", () => {
    const agents = [
      { id: "a", instructions: "Go.", model: "openai/m" },
      { provider: "OpenAI/m", name: "a", instructions: "Go.", id: "a" },
    ];
    expect(read({ definition: { name: "w", steps: [{ agent_id: "a" }] }, agents }).agents).toHaveLength(1);
  });
});

test("names that objects inherit work as ids and keys", () => {
  const { workflow } = read(
    JSON.parse(`{
      "name": "w",
      "steps": [{ "id": "__proto__", "type": "tool", "tool": "t", "args": { "__proto__": 1 } },
                { "id": "toString", "agent_id": "constructor", "fallback_step_id": "__proto__" }],
      "graph": { "entry_node": "constructor",
                 "nodes": [{ "id": "constructor", "step_ref": "toString", "outputs": { "__proto__": "a" } }] },
      "agents": [{ "id": "constructor", "instructions": "" }]
    }`),
  );
  expect(JSON.stringify(workflow.steps[0].args)).toBe('{"__proto__":1}');
  expect(JSON.stringify(workflow.graph.nodes[0].outputs)).toBe('{"__proto__":"a"}');
});
