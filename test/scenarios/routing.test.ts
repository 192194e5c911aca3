import { expect } from "vitest";
import { agentStep, graph, retrying, toolStep } from "../support/workflows.ts";
import { answer, echo, scenarios } from "./scenario.ts";

const test = scenarios();

/** A step with one edge to each key of `edges`. Those nodes say their own id. */
function fork(first, edges: Record<string, object>, node = {}, standby: ReturnType<typeof agentStep>[] = []) {
  return graph([first, ...Object.keys(edges).map((id) => echo(id, id)), ...standby], {
    edges: Object.entries(edges).map(([to, edge]) => ({ from: first.id, to, ...edge })),
    nodes: { [first.id]: node },
  });
}

const is = (condition: string) => ({ condition });
const LABELS = { a: is("billing"), b: is("technical") };
const OTHERWISE = { otherwise: true };

test.for([
  ["the trimmed output", " technical\n", LABELS, {}, "b"],
  ["case and decoration aside", '**"Billing."**', LABELS, {}, "a"],
  ["an exact label before a loose one", "Yes", { a: is("yes"), b: is("Yes") }, {}, "b"],
  ["no part of a longer reply", "not billing", { ...LABELS, c: OTHERWISE }, {}, "c"],
  ["a mapped value of a JSON output", { kind: "billing" }, LABELS, { outputs: { route: "kind" } }, "a"],
  ["the same in a reply's text", '```json\n{"kind":"technical"}\n```', LABELS, { outputs: { route: "kind" } }, "b"],
  [
    "a guard with a bare key",
    { n: 0.9 },
    { a: is("score > 0.8"), b: is("score <= 0.8") },
    { outputs: { score: "n" } },
    "a",
  ],
  ["every true `when`", 5, { a: { when: "output > 1" }, b: { when: "output > 9" }, c: { when: "input" } }, {}, "a c"],
  [
    "only the first with route: first",
    5,
    { a: { when: "false" }, b: { when: "true" }, c: {} },
    { route: "first" },
    "b",
  ],
  ["unconditional edges as well", "billing", { ...LABELS, c: {} }, {}, "a c"],
  ["no `otherwise` beside a match", "billing", { ...LABELS, c: OTHERWISE }, {}, "a"],
  ["`otherwise` beside an unconditional edge", "?", { a: is("x"), b: {}, c: OTHERWISE }, {}, "b c"],
  ["`always` but not `failure` after a success", "x", { a: { on: "failure" }, b: { on: "always" } }, {}, "b"],
] as const)("routing takes %s", async ([, output, edges, node, taken], { fleet }) => {
  const run = await fleet.run(fork(echo("first", output), edges, node));

  expect(run.result?.output).toBe(taken.replaceAll(" ", "\n\n"));
});

test("a failure takes `failure` and `always` edges, which can read the error", async ({ fleet }) => {
  const onError = (code: string) => ({ on: "failure", when: `error.code == "${code}"` });
  const edges = { a: {}, b: onError("ToolExecutionFailed"), c: onError("Timeout"), d: { on: "always" } };
  const run = await fleet.submit(fork(toolStep("first", { tool: "fail" }), edges));

  expect((await run.untilSettled()).result?.output).toBe("b\n\nd");
  expect((await run.steps())[0]).toMatchObject({ status: "Failed", error: { code: "ToolExecutionFailed" } });
});

test("a failure that no edge is true for fails the run with its own cause", async ({ fleet }) => {
  const run = await fleet.run(fork(toolStep("first", { tool: "fail" }), { a: { on: "failure", when: "false" } }));

  expect(run.error).toMatchObject({ code: "ToolExecutionFailed", node_id: "first" });
});

test("with one condition that does not match, the branch ends and the trace says so", async ({ fleet }) => {
  const run = await fleet.submit(fork(echo("first", "no"), { a: is("yes") }));

  expect((await run.untilSettled()).result).toMatchObject({ output: "no", step_count: 1 });
  expect(await run.events("BranchEnded")).toMatchObject([{ node_id: "first" }]);
});

test("an edge with no target ends its branch and leaves its siblings alone", async ({ fleet }) => {
  const run = await fleet.run(graph(["a", "b"], { edges: [{ from: "a", to: null }, "a -> b"] }));

  expect(run.result?.output).toBe("b");
});

test("a condition that reads a missing value is false, and traced", async ({ fleet }) => {
  const run = await fleet.submit(fork(echo("first", "x"), { a: { when: "state.user.age < 18" }, b: OTHERWISE }));

  expect((await run.untilSettled()).result?.output).toBe("b");
  expect(await run.events("ValueMissing")).toHaveLength(1);
});

test("a router that matches nothing fails, and shows what it said", async ({ fleet, model }) => {
  answer(model, { router: "perhaps" });

  const run = await fleet.run(fork(agentStep("router"), LABELS));

  expect(run.error).toMatchObject({ code: "NoRouteMatched", message: expect.stringContaining("perhaps") });
  expect(model.calls).toHaveLength(1);
});

test("retry and fallback apply to a router, and routing goes on from its node", async ({ fleet, model }) => {
  answer(model, { router: "perhaps", spare: "technical" });
  const router = agentStep("router", { ...retrying(2), fallback_step_id: "spare" });

  const run = await fleet.run(fork(router, LABELS, {}, [agentStep("spare", { standby: true })]));

  expect(run.result?.step_outputs).toEqual({ router: "technical", b: "b" });
  expect(model.calls.map(({ system }) => system)).toEqual(["router", "router", "spare"]);
  expect(run.usage.prompt_tokens).toBe(30);
});

test("the stub answers a router with its last label that leads forward", async ({ fleet }) => {
  const edges = [
    { from: "router", to: "a", condition: "left" },
    { from: "router", to: "b", condition: "right" },
    { from: "router", to: "router", condition: "again" },
    { from: "router", condition: "stop" },
  ];

  const run = await fleet.run(graph([agentStep("router", {}, { model: "stub" }), "a", "b"], { edges }));

  expect(run).toMatchObject({ simulated: true, result: { step_outputs: { router: "right", b: "b" } } });
});

test.for(["billing", "technical"])(
  "a help desk sends %s to one desk, and its join fires",
  async (topic, { fleet, model }) => {
    answer(model, { sort: topic });
    const desks = ["billing", "technical"];
    const steps = ["sort", ...desks, "reply"].map((id) => agentStep(id));
    const edges = desks.flatMap((desk) => [{ from: "sort", to: desk, condition: desk }, `${desk} -> reply`]);

    const run = await fleet.run(
      graph(steps, { edges, joins: { reply: desks }, nodes: { sort: { outputs: { desk: "topic" } } } }),
    );

    expect(run.result).toMatchObject({ output: "reply", state: { desk: topic }, step_count: 3 });
    expect(model.calls.map(({ system }) => system)).toEqual(["sort", topic, "reply"]);
  },
);

test.for([
  ["a list stores the whole output", " raw ", ["x", "y"], { x: " raw ", y: " raw " }],
  ["an object selects from JSON", { a: [{ b: 1 }] }, { x: "a[0].b", y: "$" }, { x: 1, y: { a: [{ b: 1 }] } }],
  ["an object selects from a JSON reply", '{"a":false}', { x: "a" }, { x: false }],
  ["other text is stored whole", "plain", { x: "a" }, { x: "plain" }],
  ["a field that JSON lacks clears its key", { b: 1 }, { x: "a" }, { x: null }],
  ["a field that a JSON reply lacks clears its key", '{"b":1}', { x: "a" }, { x: null }],
] as const)("outputs: %s", async ([, output, outputs, state], { fleet }) => {
  const run = await fleet.run(fork(echo("first", output), {}, { outputs }), { state: { x: "old" } });

  expect(run.result?.state).toEqual(state);
});

test.for([
  [["user", "absent"], '{"user":{"name":"Ada"}}'],
  [{ who: "user.name" }, '{"who":"Ada"}'],
] as const)("inputs %j narrow the state that a node sees", async ([inputs, seen], { fleet, model }) => {
  const state = { user: { name: "Ada" }, card: "4242" };

  const run = await fleet.run(fork(agentStep("first"), {}, { inputs }), { state });

  expect(model.calls[0].user).toBe(`## Run input\ngo\n\n## Graph state\n${seen}`);
  expect(run.result?.state).toEqual(state);
});
