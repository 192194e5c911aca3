import { expect } from "vitest";
import { until } from "../support/until.ts";
import { agentStep, fanOut, graph, toolStep } from "../support/workflows.ts";
import { answer, echo, scenarios, times } from "./scenario.ts";

const test = scenarios();

const untilDone = (run, id: string) =>
  until(async () => (await run.steps()).some((step) => step.step_id === id && step.status === "Completed"));

test("all branches are in flight at once, and the join gets them in wait_for order", async ({ fleet, tools }) => {
  const branches = times(8, (index) => `b${index}`);
  tools.hold(...branches);
  const run = await fleet.submit(fanOut(branches));

  await Promise.all(branches.map((id) => tools.untilCalled(id)));
  for (const id of branches.toReversed()) tools.release(id);

  expect((await run.untilSettled()).result).toMatchObject({ output: "join", step_count: 10 });
  expect(tools.callsFor("join").map(({ args }) => args.previous)).toEqual([branches]);
});

const UNEVEN = graph(["s", "a", "b1", "b2", "b3", "j"], {
  edges: ["s -> a -> j", "s -> b1 -> b2 -> b3 -> j"],
  joins: { j: ["a", "b3"] },
});

test("a long branch does not wait for a short one, and a join whose sides end together runs once", async ({
  fleet,
  tools,
}) => {
  tools.hold("a", "b3");
  const runs = await Promise.all(times(20, () => fleet.submit(UNEVEN)));
  await Promise.all([tools.untilCalled("a", 20), tools.untilCalled("b3", 20)]);
  expect(tools.callsFor("j")).toEqual([]);

  tools.release("a", "b3");
  await Promise.all(runs.map((run) => run.untilSettled()));

  expect(tools.callsFor("j").map(({ args }) => args.previous)).toEqual(times(20, () => ["a", "b3"]));
  expect(new Set(tools.callsFor("j").map(({ runId }) => runId)).size).toBe(20);
});

test.for([
  ["detour", ["x"]],
  ["direct", ["direct"]],
] as const)("a join runs once when the condition picks the %s side", async ([input, arrived], { fleet, tools }) => {
  const edges = [{ from: "s", to: "x", condition: "detour" }, { from: "s", to: "j", condition: "direct" }, "x -> j"];

  await fleet.run(graph([echo("s", "{{ input }}"), "x", "j"], { edges, joins: { j: ["x"] } }), { input });

  expect(tools.callsFor("j").map(({ args }) => args.previous)).toEqual([arrived]);
});

test("a join waits for a listed node that has no edge to it", async ({ fleet, tools }) => {
  tools.hold("b");
  const run = await fleet.submit(
    graph(["s", "a", "b", "j"], { edges: ["s -> a -> j", "s -> b"], joins: { j: ["b", "a"] } }),
  );
  await untilDone(run, "a");
  tools.release("b");

  expect((await run.untilSettled()).result?.output).toBe("j");
  expect(tools.callsFor("j").map(({ args }) => args.previous)).toEqual([["b", "a"]]);
});

test.for([
  ["no branch reaches", ["a"]],
  ["only a listed node without an edge reaches", ["a", "b"]],
] as const)("a join that %s is skipped", async ([, waitFor], { fleet, tools }) => {
  const edges = [{ from: "s", to: "a", condition: "never" }, "s -> b", "a -> j -> after"];

  const run = await fleet.run(graph(["s", "a", "b", "j", "after"], { edges, joins: { j: [...waitFor] } }));

  expect(run.result?.output).toBe("b");
  expect(tools.calls.map(({ args }) => args.step)).toEqual(["s", "b"]);
});

test("where branches meet without a join, the node runs once for each", async ({ fleet }) => {
  const steps = ["s", "a", "b", echo("meet", "after {{ previous }}")];

  const run = await fleet.run(graph(steps, { edges: ["s -> a -> meet", "s -> b -> meet"] }));

  expect(run.result?.output.split("\n\n").toSorted()).toEqual(["after a", "after b"]);
});

test.for([
  ["a", "b"],
  ["b", "a"],
])("what steps receive is the same when %s finishes before %s", async ([early, late], { fleet, tools, model }) => {
  answer(model);
  tools.hold(late);
  const steps = [echo("s", "s", { save_as: "shared" }), "a", "b", agentStep("a2"), agentStep("b2"), agentStep("j")];
  const run = await fleet.submit(
    graph(steps, {
      edges: ["s -> a -> a2 -> j", "s -> b -> b2 -> j"],
      joins: { j: ["b2", "a2"] },
      nodes: { a: { outputs: ["both", "onlyA"] }, b: { outputs: ["both", "shared"] } },
    }),
  );
  await untilDone(run, `${early}2`);
  tools.release(late);

  const merged = { both: "a", onlyA: "a", shared: "b" };
  const context = (prior: string[], state: object) =>
    `## Run input\ngo\n\n## Prior steps\n${prior.map((text, index) => `Step ${index + 1}: ${text}`).join("\n")}` +
    `\n\n## Graph state\n${JSON.stringify(state)}`;
  expect((await run.untilSettled()).result?.state).toEqual(merged);
  expect(Object.fromEntries(model.calls.map(({ system, user }) => [system, user]))).toEqual({
    a2: context(["s", "a"], { both: "a", onlyA: "a", shared: "s" }),
    b2: context(["s", "b"], { both: "b", shared: "b" }),
    j: context(["s", "b", "b2", "a", "a2"], merged),
  });
});

test("several last nodes give their outputs in the order they are declared", async ({ fleet, tools }) => {
  tools.hold("first");
  const run = await fleet.submit(
    graph(["s", "first", echo("second", { n: 2 })], { edges: ["s -> second", "s -> first"] }),
  );
  await untilDone(run, "second");
  tools.release("first");

  expect((await run.untilSettled()).result?.output).toBe('first\n\n{"n":2}');
});

test("a branch that fails for good fails the run at once, and no sibling starts a new step", async ({
  fleet,
  tools,
}) => {
  tools.hold("a1", "b1", "c1");
  const steps = ["s", "a1", "a2", toolStep("b1", { tool: "deaf" }), "b2", "c1", "c2", "j"];
  const edges = ["a", "b", "c"].map((side) => `s -> ${side}1 -> ${side}2 -> j`);
  const run = await fleet.submit(graph(steps, { edges, joins: { j: ["a2", "b2", "c2"] } }));
  const [a1, b1, c1] = await Promise.all(["a1", "b1", "c1"].map((id) => tools.untilCalled(id)));

  a1.fail("Out of stock");
  const { error } = await run.untilSettled();
  b1.reply("late");
  await until(() => c1.aborted);
  await fleet.run(graph([echo("later", 1)], { edges: [] }));

  expect(error).toMatchObject({
    code: "ToolExecutionFailed",
    node_id: "a1",
    message: expect.stringContaining("Out of stock"),
  });
  expect((await run.get()).status).toBe("Failed");
  expect(tools.calls).toHaveLength(4);
});

test("with an edge for its failure, a branch reaches the join marked as failed", async ({ fleet }) => {
  const steps = ["s", toolStep("a", { tool: "fail" }), "b", echo("j", ["{{ previous }}", "{{ steps.a.error.code }}"])];
  const edges = ["s -> a", "s -> b -> j", { from: "a", to: "j", on: "always" }];

  const run = await fleet.run(graph(steps, { edges, joins: { j: ["a", "b"] } }));

  expect(run.result?.output).toBe('[[null,"b"],"ToolExecutionFailed"]');
});

const count = echo("count", "{{ (state.pass ?? 0) + 1 }}", { save_as: "pass" });

test("a join inside a loop fires on each pass, with that pass's outputs", async ({ fleet, tools }) => {
  const steps = [count, echo("a", "a{{ state.pass }}"), echo("b", "b{{ state.pass }}"), "j", "done"];
  const edges = [
    "count -> a -> j",
    { from: "count", to: "b", when: "state.pass != 2" },
    "b -> j",
    { from: "j", to: "count", when: "state.pass < 3" },
    { from: "j", to: "done", otherwise: true },
  ];

  const run = await fleet.run(graph(steps, { edges, joins: { j: ["a", "b"] }, maxIterations: 3 }));

  expect(tools.callsFor("j").map(({ args }) => args.previous)).toEqual([["a1", "b1"], ["a2"], ["a3", "b3"]]);
  expect(new Set(tools.calls.map(({ idempotencyKey }) => idempotencyKey)).size).toBe(4);
  expect(run.result).toMatchObject({ output: "done", state: { pass: 3 }, step_outputs: { a: "a3" }, step_count: 12 });
});

test("a loop with no way out stops after max_iterations visits", async ({ fleet, tools }) => {
  const run = await fleet.submit(graph(["a", "b"], { edges: ["a -> b -> a"], maxIterations: 3 }));

  expect((await run.untilSettled()).error).toMatchObject({ code: "IterationLimitReached", node_id: "a" });
  expect(tools.calls.map(({ args }) => args.step).join("")).toBe("ababab");
  expect(await run.events("GraphIterationLimitReached")).toMatchObject([{ node_id: "a", max_iterations: 3 }]);
  await expect(run.redrive()).rejects.toMatchObject({ code: "InvalidRunState" });
});
