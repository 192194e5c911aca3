import * as fc from "fast-check";
import { expect } from "vitest";
import { agentStep, chain, graph, retrying, toolStep } from "../support/workflows.ts";
import { echo, gate, scenarios, storedCounts } from "./scenario.ts";

const test = scenarios();

const ODD_TEXTS = ["a\0b", "a\ud800b", "\udc00", "__proto__", "constructor", '\\u0000",{}\\', "NULL"];
const cases = ODD_TEXTS.map((text) => [JSON.stringify(text), text]);

test.for(cases)("%s is kept faithfully as an id, a key and a value", async ([, odd], { fleet, model, tools }) => {
  model.script(({ system }) => system);
  tools.script(({ args }) => args.value);
  const data = { [odd]: odd };
  const steps = [
    agentStep(odd, gate("ok"), { role: odd, model: `scripted/${odd}` }),
    toolStep("b", { args: { value: data }, save_as: "saved" }),
    echo("c", ["{{ input }}", "{{ state }}", `{{ steps[input].approval }}`]),
  ];
  const edges = [{ from: odd, to: "b", condition: odd }, "b -> c"];
  const run = await fleet.submit(graph(steps, { edges }), { input: odd, state: data, metadata: data });

  expect((await run.untilSettled()).interrupt).toMatchObject({ step_id: odd, output: odd });
  await run.approve("ok", { data });
  const { result, metadata } = await run.untilSettled();

  const state = { ...data, saved: data };
  expect(JSON.stringify([metadata, result?.state])).toBe(JSON.stringify([data, state]));
  expect(result?.output).toBe(JSON.stringify([odd, state, data]));
  expect(Object.keys(result!.step_outputs)).toEqual([odd, "b", "c"]);
  expect(await run.events("ProviderRequestSent")).toMatchObject([{ step_id: odd, model_id: odd }]);
  expect(model.calls).toMatchObject([{ user: expect.stringContaining(`## Run input\n${odd}\n`) }]);
});

test.for(cases)("%s is kept faithfully in a tool's error", async ([, odd], { fleet, tools }) => {
  tools.script(() => Promise.reject(new Error(odd)));

  const run = await fleet.run(chain(toolStep(odd)));

  expect(run.error).toMatchObject({ code: "ToolExecutionFailed", step_id: odd });
  expect(run.error?.message.endsWith(odd)).toBe(true);
  expect(tools.calls).toHaveLength(1);
});

test.for(["a/b?c#d %", "é\0", "__proto__"])("an approval under the key %j can be answered", async (key, { fleet }) => {
  const run = await fleet.submit(chain(toolStep("a", gate(key))));
  await run.untilSettled();

  await run.approve(key);

  expect((await run.untilSettled()).status).toBe("Completed");
});

const DEFINITION = graph(
  [
    agentStep(
      "a",
      { prompt: "{{ input }}", save_as: "x.y", order: 1 },
      { context: { max_prior_step_chars: 9 }, params: { seed: 1 } },
    ),
    echo("b", "{{ state.x }}", { ...retrying(2, 1), fallback_step_id: "c", timeout_seconds: 60 }),
    echo("c", ["{{ previous }}"], gate("ok")),
  ],
  {
    edges: [{ from: "a", to: "b", condition: "ok" }, { from: "a", to: "c", when: "output != 1" }, "b -> c"],
    joins: { c: ["a", "b"] },
    nodes: { a: { outputs: { k: "$" } }, b: { inputs: ["x"] } },
    maxIterations: 3,
  },
);
const exec_config = { workflow_timeout_secs: 60, test: { steps: { b: { fail_times: 1 } } } };
const REQUESTS = [
  ["POST", "/v1/runs", { ...DEFINITION, input: "go", state: { x: [1] }, metadata: { n: 1 }, exec_config }],
  ["POST", "/v1/batches", { ...DEFINITION, items: [{ id: "i", input: "go", state: { x: 1 } }], exec_config }],
  ["PUT", "/v1/workflows/w/versions/1.0.0", { ...DEFINITION, published_by: "ci" }],
] as const;

function pathsIn(value: unknown): string[][] {
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, member]) => [[key], ...pathsIn(member).map((path) => [key, ...path])]);
}

function withValueAt(whole: any, [key, ...rest]: string[], value: unknown): unknown {
  if (key === undefined) return value;
  const member = withValueAt(whole?.[key], rest, value);
  return Array.isArray(whole) ? Object.assign([...whole], { [key]: member }) : { ...whole, [key]: member };
}

const replacement = fc.oneof(
  fc.constantFrom(...ODD_TEXTS, "", "a", "b", "c", "{{", "{{ steps }}", "x[3]", "a < 1"),
  fc.constantFrom(undefined, null, true, -1, 0, 0.0001, 7, 2 ** 53, [], {}, { ["__proto__"]: { id: "a" } }),
  fc.jsonValue({ maxDepth: 2 }),
);

const mutatedRequest = fc.constantFrom(...REQUESTS).chain(([method, path, valid]) =>
  fc.array(fc.tuple(fc.constantFrom(...pathsIn(valid)), replacement), { minLength: 1, maxLength: 2 }).map((changes) => {
    return { method, path, body: changes.reduce<unknown>((body, change) => withValueAt(body, ...change), valid) };
  }),
);

test("a mutated request is refused and stores nothing, or is accepted and settles", async ({ fleet }) => {
  const runIds: string[] = [];

  await fc.assert(
    fc.asyncProperty(mutatedRequest, async ({ method, path, body }) => {
      const before = await storedCounts(fleet);
      const answer = await fleet.request(method, path, { body });
      expect(answer.status).toBeLessThan(500);
      expect(await storedCounts(fleet)).toEqual(answer.status < 400 ? expect.anything() : before);
      if (answer.body.run_id) runIds.push(answer.body.run_id);
      if (answer.body.batch_id)
        runIds.push((await fleet.client.runs.list({ batch_id: answer.body.batch_id })).runs[0].run_id);
    }),
    { seed: 1, numRuns: 500 },
  );

  expect(runIds.length).toBeGreaterThan(20);
  for (const run of runIds.map(fleet.runOf)) {
    expect((await run.untilSettled()).error?.code).not.toBe("InternalError");
    expect((await run.trace()).steps).toHaveLength((await run.steps()).length);
  }
});
