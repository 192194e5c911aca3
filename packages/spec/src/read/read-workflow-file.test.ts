import { readFileSync } from "node:fs";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { DEFAULT_LIMITS } from "../limits.ts";
import { readRunRequest } from "./read-run-request.ts";
import { readWorkflowFile } from "./read-workflow-file.ts";

const read = (file) => readWorkflowFile(file, DEFAULT_LIMITS);
const workflow = { name: "w", steps: [{ agent_id: "a" }] };
const agents = [{ id: "a", instructions: "Go." }];

test.each([
  ["a workflow and its agents", { workflow, agents }],
  ["a publish body", { definition: workflow, agents, published_by: "ci" }],
  ["a bare workflow", { ...workflow, agents }],
  ["a workflow that holds its agents", { workflow: { ...workflow, agents } }],
])("%s becomes a run request", (_, file) => {
  const { value, notes } = read(file);
  expect(notes).toEqual([]);
  expect(value.request).toStrictEqual({ workflow, agents });
  expect(readRunRequest({ ...value.request, input: "hi" }, DEFAULT_LIMITS).value.source.definition).toEqual(
    value.definition,
  );
});

test("a request that names a published workflow has no definition", () => {
  const request = { workflow_ref: { name: "w", version: "^1" }, input: "hi", exec_config: { recovery_enabled: true } };
  expect(read(request).value).toStrictEqual({ request });
});

test("a file with no agents is valid with a note, and one with the wrong agents is not", () => {
  expect(read(workflow)).toMatchObject({ ok: true, notes: [expect.stringContaining("no agents")] });
  expect(read({ ...workflow, agents: [{ id: "b", instructions: "" }] }).problems).toMatchObject([
    { path: "/steps/0/agent_id" },
  ]);
});

test("the example in the manual is valid", () => {
  const page = readFileSync(new URL("../../../../docs/workflow-format.md", import.meta.url), "utf8");
  expect(read(parse(/```yaml\n([^`]*)```/.exec(page)[1]))).toMatchObject({ ok: true, notes: [] });
});

const oneOf = (...values) => fc.constantFrom(...values);
const some = (model, ...requiredKeys) =>
  fc.record({ "x-note": oneOf(1, null), description: oneOf("d"), ...model }, { requiredKeys });

const retryPolicy = fc.oneof(
  some({ max_attempts: oneOf(1, 9), backoff_ms: oneOf(0, 40, null), max_backoff_ms: oneOf(40, 1e6) }, "max_attempts"),
  some(
    {
      max_attempts: oneOf(2),
      backoff: some({ kind: oneOf("exponential", "linear", "fixed"), base_ms: oneOf(0, 1e5) }),
    },
    "max_attempts",
    "backoff",
  ),
);
const stepFields = {
  order: oneOf(0, 1, 2, 3, null),
  retry_policy: retryPolicy,
  hitl: some({ approval_key: oneOf("k"), when: oneOf("after", null) }, "approval_key"),
  save_as: oneOf("a[1].b"),
};
const step = fc.oneof(
  some({ ...stepFields, agent_id: oneOf("a"), prompt: oneOf("{{ input }}", null) }, "agent_id"),
  some({ ...stepFields, type: oneOf("tool"), tool: oneOf("t"), args: oneOf(null, { a: null }, [1]) }, "type", "tool"),
);
const graph = some(
  {
    entry_node: oneOf("a"),
    nodes: fc.tuple(oneOf({ id: "a", agent_id: "a", outputs: { k: "" } }, { step_id: "step_2", id: "a" })),
    edges: fc.array(some({ from: oneOf("a"), to: oneOf("a", null), otherwise: fc.boolean() }, "from"), {
      maxLength: 2,
    }),
  },
  "entry_node",
  "nodes",
);
const agent = some(
  {
    id: oneOf("a"),
    instructions: oneOf("", "\0"),
    name: oneOf("n", null),
    provider: fc.oneof(
      oneOf("OpenAI/m", "stub"),
      some(
        { provider_id: oneOf("Gemini", "Own"), model: oneOf("m"), api_key_env: oneOf("", "K") },
        "provider_id",
        "model",
      ),
    ),
    context: some({ include_prior_steps: oneOf(true, "last") }),
    tool_execution: some({ max_iterations: oneOf(0, 99) }),
    memory_config: some({ memory_type: oneOf("vector"), chunking: some({ chunk_overlap: oneOf(1) }) }, "memory_type"),
  },
  "id",
  "instructions",
);
const validFile = fc
  .tuple(fc.array(step, { maxLength: 4 }), fc.option(graph), fc.boolean(), agent)
  .map(([steps, nested, atTopLevel, onlyAgent]) => ({
    name: "w",
    steps: [...steps, { id: "step_2", agent_id: "a" }],
    ...(atTopLevel ? nested : { graph: nested }),
    agents: [onlyAgent, onlyAgent],
  }));

test("reading a canonical definition gives it back, to the byte", () => {
  fc.assert(
    fc.property(validFile, (file) => {
      const first = read(file);
      expect(first.problems).toBeUndefined();
      const text = JSON.stringify(first.value.definition);
      expect(JSON.parse(text)).toStrictEqual(first.value.definition);
      expect(JSON.stringify(read(JSON.parse(text)).value.definition)).toBe(text);
    }),
    { seed: 1, numRuns: 200 },
  );
});

function slotsIn(value) {
  if (typeof value !== "object" || value === null) return [];
  return Object.keys(value).flatMap((key) => [[value, key], ...slotsIn(value[key])]);
}

test("any value in any place is either refused with a reason or read to a valid definition", () => {
  const junk = fc.oneof(fc.jsonValue({ maxDepth: 2 }), oneOf(null, "", "a", "__proto__", [], [null], {}, -1, true));
  fc.assert(
    fc.property(validFile, fc.nat(), junk, (valid, slot, value) => {
      const file = structuredClone(valid);
      const slots = slotsIn(file);
      const [parent, key] = slots[slot % slots.length];
      parent[key] = value;

      const checked = read(file);
      const problems = checked.ok ? read(checked.value.definition).problems : checked.problems;
      expect(problems?.length > 0).toBe(!checked.ok);
      expect(problems?.map(({ message }) => message).join() ?? "").not.toMatch(/Invalid input|undefined|Expected ,/);
    }),
    { seed: 2, numRuns: 600 },
  );
});
