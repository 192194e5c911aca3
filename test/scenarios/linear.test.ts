import { expect } from "vitest";
import { agentStep, chain, toolStep } from "../support/workflows.ts";
import { answer, echo, scenarios } from "./scenario.ts";

const test = scenarios();

test("steps run by ascending order, ties as listed, and the last output is the run's", async ({ fleet, model }) => {
  answer(model);
  const steps = Object.entries({ d: 90, c: 5, b: 5, a: 0 }).map(([id, order]) => agentStep(id, { order }));

  const run = await fleet.run(chain(...steps));

  expect(model.calls.map(({ system }) => system)).toEqual(["a", "c", "b", "d"]);
  expect(run.result).toEqual({
    output: "d",
    state: {},
    step_outputs: { a: "a", b: "b", c: "c", d: "d" },
    step_count: 4,
  });
  expect(run).not.toHaveProperty("simulated");
});

test.for([
  ["named by an earlier step waits", [{ fallback_step_id: "b" }, {}], ["a"]],
  ["named by a later step runs", [{}, { fallback_step_id: "a" }], ["a", "b"]],
  ["with standby: false runs", [{ fallback_step_id: "b" }, { standby: false }], ["a", "b"]],
  ["with standby: true waits", [{ standby: true }, { fallback_step_id: "a" }], ["b"]],
] as const)("a fallback %s", async ([, [a, b], ran], { fleet, tools }) => {
  await fleet.run(chain(toolStep("a", a), toolStep("b", b)));

  expect(tools.calls.map(({ args }) => args.step)).toEqual(ran);
});

test("the first failure ends the run and names its step", async ({ fleet, tools }) => {
  const run = await fleet.run(chain("a", toolStep("b", { tool: "fail", args: { message: "No stock" } }), "c"));

  expect(run).toMatchObject({ status: "Failed", error: { code: "ToolExecutionFailed", step_id: "b" } });
  expect(run.error?.message).toContain("No stock");
  expect(run).not.toHaveProperty("result");
  expect(tools.callsFor("c")).toEqual([]);
});

test.for([
  [{}, "## Run input\ngo\n\n## Prior steps\nStep 1: one\nStep 2: two"],
  [{ include_prior_steps: "last" }, "## Run input\ngo\n\n## Prior steps\nStep 1: two"],
  [{ include_prior_steps: "none" }, "## Run input\ngo"],
  [{ include_run_input: false }, "## Prior steps\nStep 1: one\nStep 2: two"],
  [{ include_prior_steps: false, include_run_input: false }, "go"],
] as const)("the context policy %j", async ([context, user], { fleet, model }) => {
  await fleet.run(chain(echo("a", "one"), echo("b", "two"), agentStep("reader", {}, { context })));

  expect(model.calls.map(({ body }) => body.messages)).toEqual([
    [
      { role: "system", content: "reader" },
      { role: "user", content: user },
    ],
  ]);
});

test("truncation keeps the newest output, cuts between characters, and marks and traces it", async ({
  fleet,
  model,
}) => {
  const reader = agentStep("reader", {}, { context: { include_run_input: false, max_prior_step_chars: 27 } });
  const run = await fleet.submit(chain(echo("a", "oldest"), echo("b", "🇸🇪".repeat(50)), echo("c", "last"), reader));
  await run.untilSettled();

  expect(model.calls[0].user).toBe("## Prior steps\nStep 2: 🇸🇪🇸🇪…\nStep 3: last");
  expect(await run.events("ContextTruncated")).toMatchObject([
    { step_id: "reader", outputs_dropped: 1, outputs_cut: 1 },
  ]);
});

test("a prompt replaces the input, and the initial state reaches a linear run", async ({ fleet, model }) => {
  const definition = chain(agentStep("a", { prompt: "Greet {{ state.user.name }} about {{ input }}" }));

  await fleet.run(definition, { exec_config: { initial_state: { user: { name: "Ada" }, turn: 2 } } });

  expect(model.calls[0].user).toBe(
    '## Run input\nGreet Ada about go\n\n## Graph state\n{"turn":2,"user":{"name":"Ada"}}',
  );
});

test("a lone placeholder keeps its type, and steps see `previous` and `steps`", async ({ fleet }) => {
  const seen = { n: "{{ previous.n + 1 }}", text: "n={{ previous }}", first: "{{ steps.first.output }}" };

  const run = await fleet.run(chain(echo("first", "{{ previous }}"), echo("second", { n: 1 }), echo("third", seen)));

  expect(run.result?.output).toBe('{"n":2,"text":"n={\\"n\\":1}","first":"go"}');
});

test("only the definition's own text is expanded, and only once", async ({ fleet, model }) => {
  const bait = "{{ state.secret }}";
  answer(model, { a: bait });
  const blind = { context: { include_prior_steps: "none" } };
  const seen = ["{{ input }}", "<{{ previous }}>", "{{ state.saved }}", "{{ state.bait }}"];

  const run = await fleet.run(
    chain(agentStep("a", { prompt: "{{ input }}", save_as: "saved" }, blind), echo("b", seen)),
    {
      input: bait,
      state: { secret: "leaked", bait },
    },
  );

  expect(model.calls[0].user).toContain(`## Run input\n${bait}\n`);
  expect(run.result?.step_outputs.b).toEqual([bait, `<${bait}>`, bait, bait]);
});

test("a prompt that reads a missing value fails before the model is paid", async ({ fleet, model }) => {
  const run = await fleet.run(chain(agentStep("a", { prompt: "Greet {{ state.name }}" })));

  expect(run.error).toMatchObject({ code: "ExpressionError", step_id: "a" });
  expect(model.calls).toEqual([]);
});

test("save_as writes at a path and keeps its siblings", async ({ fleet }) => {
  const definition = chain(
    echo("a", 1, { save_as: "order.lines[1].count" }),
    echo("b", "{{ state.order.id }}", { save_as: "id" }),
  );

  const run = await fleet.run(definition, { state: { order: { id: "A7", lines: ["first"] } } });

  expect(run.result?.state).toEqual({ order: { id: "A7", lines: ["first", { count: 1 }] }, id: "A7" });
});
