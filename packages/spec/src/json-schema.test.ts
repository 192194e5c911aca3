import { Ajv } from "ajv";
import { format } from "oxfmt";
import { expect, test } from "vitest";
import { workflowFileJsonSchema } from "./json-schema.ts";

const schema = workflowFileJsonSchema();
const fits = new Ajv({ allowUnionTypes: true }).compile(schema);
const workflow = { name: "w", steps: [{ agent_id: "a" }] };

test("the shipped schema is current (vitest -u rewrites it)", async () => {
  const { code } = await format("workflow.schema.json", JSON.stringify(schema), { printWidth: 120 });
  await expect(code).toMatchFileSnapshot("../workflow.schema.json");
});

test.each([
  { $schema: "workflow.schema.json", ...workflow },
  { workflow, agents: [{ id: "a", instructions: "" }] },
  { definition: workflow, published_by: "ci" },
  { workflow, input: "hi", state: {}, exec_config: { test: { steps: { s: { fail_times: 1, output: null } } } } },
  { workflow_ref: { name: "w" }, input: "hi", exec_config: null },
])("accepts %j", (file) => {
  expect(fits(file)).toBe(true);
});

test.each([
  {},
  { input: "hi" },
  { name: "w" },
  { name: "w", steps: [] },
  { name: "w", steps: [{}] },
  { name: "w", steps: [{ agent_id: "a", order: 1.5 }] },
  { name: "w", steps: [{ agent_id: "a", promt: "" }] },
  { name: "w", steps: [{ type: "loop", agent_id: "a" }] },
  { name: "w", steps: [{ type: "tool" }] },
  { ...workflow, name: " " },
  { ...workflow, execution_mode: "parallel" },
  { ...workflow, retry_policy: { max_attempts: 0 } },
  { ...workflow, graph: { entry_node: "n", nodes: [{ id: "n", step_ref: "s", outputs: { k: 1 } }] } },
  { workflow, agents: [{ id: "a" }] },
  { workflow, agents: [{ id: "a", instructions: "", base_url: "http://localhost" }] },
  { workflow, agents: [{ id: "a", instructions: "", output_schema: "object" }] },
  { workflow, state: [] },
  { workflow, exec_config: { test: { steps: { s: { fail_times: "1" } } } } },
])("rejects %j", (file) => {
  expect(fits(file)).toBe(false);
});
