import { expect } from "vitest";
import { agentStep, chain, graph, retrying, toolStep } from "../support/workflows.ts";
import { answer, echo, scenarios } from "./scenario.ts";

const LIMIT = "DROVER_MAX_VALUE_BYTES=100000";
const test = scenarios({ DROVER_MAX_VALUE_BYTES: "100000" });

const refund = (order: unknown) => chain({ id: "pay", type: "tool", tool: "refund", args: { order }, ...retrying(3) });

test("a tool whose permission is granted gets arguments that fit its schema", async ({ fleet, tools }) => {
  tools.script(({ args }) => ({ refunded: args.order }));

  const run = await fleet.run(refund("{{ input }}"));

  expect(run.result?.output).toBe('{"refunded":"go"}');
  expect(tools.calls).toMatchObject([{ runId: run.run_id }]);
});

test("arguments that do not fit never reach the handler, and are not tried again", async ({ fleet, tools }) => {
  const run = await fleet.submit(refund("{{ input.length }}"));

  expect((await run.untilSettled()).error).toMatchObject({
    code: "InvalidToolArguments",
    message: expect.stringContaining("args/order must be string"),
  });
  expect(await run.steps()).toMatchObject([{ attempts: 1 }]);
  expect(await run.events("ToolInputValidationFailed")).toMatchObject([{ tool_name: "refund" }]);
  expect(tools.calls).toEqual([]);
});

test.for([
  ["nothing", { result: { output: "null" } }],
  ["date", { result: { output: "1970-01-01T00:00:00.000Z" } }],
  ["bigint", { error: { code: "ToolExecutionFailed", message: expect.stringContaining("not JSON") } }],
  ["cyclic", { error: { code: "ToolExecutionFailed", message: expect.stringContaining("not JSON") } }],
] as const)("a handler returns %s", async ([kind, outcome], { fleet }) => {
  expect(await fleet.run(chain(toolStep("a", { tool: "odd", args: { kind } })))).toMatchObject(outcome);
});

test.for([
  ["too large", "é".repeat(50_001), `100002 bytes, more than ${LIMIT}`],
  ["too deep", JSON.parse("[".repeat(65) + "]".repeat(65)), "DROVER_MAX_JSON_DEPTH=64"],
])("an output that is %s fails its step once, naming the limit", async ([, output, cause], { fleet, tools }) => {
  tools.script(() => output);

  const run = await fleet.run(chain(toolStep("a", retrying(3))));

  expect(run.error).toMatchObject({ code: "LimitExceeded", step_id: "a", message: expect.stringContaining(cause) });
  expect(tools.calls).toHaveLength(1);
});

test.for([100_001, 1_000_000])("a reply of %i bytes fails its step once", async (bytes, { fleet, model }) => {
  answer(model, { a: "x".repeat(bytes) });

  expect((await fleet.run(chain(agentStep("a", retrying(3))))).error?.code).toBe("LimitExceeded");
  expect(model.calls).toHaveLength(1);
});

test("values at the limit pass from step to step whole", async ({ fleet }) => {
  const input = "é".repeat(50_000);

  const run = await fleet.run(chain(echo("a", "{{ input }}"), echo("b", "{{ previous }}")), { input });

  expect(run.result?.output).toBe(input);
});

const half = (id: string, fields = {}) => echo(id, "{{ input.padEnd(60000) }}", fields);

test.for([
  ["the state", chain(half("a", { save_as: "a" }), half("b", { save_as: "b" }))],
  ["the last nodes' outputs", graph(["s", half("a"), half("b")], { edges: ["s -> a", "s -> b"] })],
] as const)("%s cannot grow past the limit", async ([, definition], { fleet }) => {
  expect((await fleet.run(definition)).error).toMatchObject({
    code: "LimitExceeded",
    message: expect.stringContaining(LIMIT),
  });
});
