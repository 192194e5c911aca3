import * as fc from "fast-check";
import { expect, test } from "vitest";
import { edgesOf, planOf, planOfSketch, type Sketch } from "../../../../test/support/plans.ts";
import { play } from "../../../../test/support/play.ts";
import { frontierAt, retire, route, type Routed } from "../index.ts";

test("a linear workflow chains its steps by order, without those on standby", () => {
  const plan = planOf({
    steps: [
      { id: "last", order: 3 },
      { id: "first", order: 1, fallback_step_id: "spare" },
      { id: "spare", order: 2 },
    ],
  });
  const visited = [...play(plan, ({ node }) => plan.nodes[node].edges.map(({ to }) => to!))];
  expect(visited.map(({ task }) => plan.nodes[task.node].id)).toEqual(["first", "last"]);
  expect(plan.steps[1].fallback).toBe(2);
  expect(plan.singleLine).toBe(true);
});

test("a tool is retried under its own policy alone, and an agent under the nearest", () => {
  const own = { retry_policy: { max_attempts: 2 } };
  const steps = [
    { id: "a" },
    { id: "b", ...own },
    { id: "c", agent_id: "agent" },
    { id: "d", agent_id: "agent", ...own },
  ];
  const attempts = (execConfig: object) =>
    planOf({ steps, retry_policy: { max_attempts: 4 } }, execConfig).steps.map(({ retry }) => retry?.max_attempts);
  expect(attempts({})).toEqual([undefined, 2, 4, 2]);
  expect(attempts({ retry: { max_attempts: 3 } })).toEqual([undefined, 2, 3, 2]);
});

const twoWays = (first: object, second: object) => [
  { from: "a", to: "b", ...first },
  { from: "a", to: "c", ...second },
];

test.each<[string, Sketch, boolean]>([
  ["a router", { edges: twoWays({ condition: "yes" }, { condition: "no" }) }, true],
  ["a label and otherwise", { edges: twoWays({ condition: "yes" }, { otherwise: true }) }, true],
  ["success and failure", { edges: twoWays({}, { on: "failure" }) }, true],
  ["the first edge only", { edges: twoWays({}, {}), nodes: { a: { route: "first" } } }, true],
  ["labels that differ in case", { edges: twoWays({ condition: "yes" }, { condition: "Yes" }) }, false],
  [
    "labels on two mapped values",
    { edges: twoWays({ condition: "yes" }, { condition: "no" }), nodes: { a: { outputs: { k: "x", l: "y" } } } },
    false,
  ],
  ["two expressions", { edges: twoWays({ when: "state.a" }, { when: "state.b" }) }, false],
  ["a loop", { edges: edgesOf("a>b>a") }, false],
])("whether %s is a single line", (_, sketch, singleLine) => {
  expect(planOfSketch(sketch).singleLine).toBe(singleLine);
});

const word = fc.constantFrom("yes", "Yes", "yes.", " yes ", "no", "NO!", "é", "e\u0301", "?", "...", "1", "null");
const outcomes: fc.Arbitrary<Routed> = fc.oneof(
  fc.constantFrom<Routed>({ kind: "failed" }, { kind: "skipped" }),
  ...[
    word,
    fc.constantFrom("", "**yes**", "yes no", 1, null),
    fc.record({ x: word, y: word }, { noNullPrototype: true }),
  ].map((values) => fc.record({ kind: fc.constant("completed" as const), output: values })),
  fc.record({
    kind: fc.constant("completed" as const),
    output: fc.record({ x: word, y: word }).map((value) => JSON.stringify(value)),
  }),
);

/** Graphs on the border of being single lines: one node chooses among three ways, which may meet again. */
const borderline: fc.Arbitrary<Sketch> = fc
  .record({
    ways: fc.array(
      fc.record({
        to: fc.constantFrom("b", "c", "d", undefined),
        on: fc.constantFrom("success", "success", "failure", "always"),
        test: fc.oneof(
          { weight: 3, arbitrary: word.map((condition) => ({ condition })) },
          {
            weight: 1,
            arbitrary: fc.constantFrom({}, { otherwise: true }, { when: "state.a" }, { condition: "a > 1" }),
          },
        ),
      }),
      { minLength: 2, maxLength: 3 },
    ),
    outputs: fc.constantFrom([], ["k"], { k: "x" }, { k: "x", l: "y" }),
    first: fc.constantFrom({}, {}, {}, { route: "first" }),
    waitFor: fc.subarray(["a", "b", "c", "d"]),
    loops: fc.constantFrom(false, false, false, true),
  })
  .map(({ ways, outputs, first, waitFor, loops }) => {
    const reached = [...new Set(ways.flatMap(({ to }) => to ?? []))];
    const listed = waitFor.filter((id) => id === "a" || reached.some((other) => other === id));
    return {
      edges: [
        ...ways.map(({ to, on, test: how }) => ({ from: "a", ...(to && { to }), on, ...how })),
        ...reached.map((from) => ({ from, to: "z" })),
        ...(loops && reached.length > 0 ? edgesOf("z>a") : []),
      ],
      joins: reached.length > 0 && listed.length > 0 ? { z: listed } : undefined,
      nodes: { a: { outputs, ...first } },
    };
  });

function namingTwoLabels({ edges }: Sketch): Routed {
  const [x = "", y = ""] = edges.flatMap(({ condition }) => (typeof condition === "string" ? condition : []));
  return { kind: "completed", output: { x, y } };
}

test("whatever its steps answer, a single line has one live task, holds nothing and needs no memory", () => {
  let singleLines = 0;
  fc.assert(
    fc.property(borderline, fc.array(outcomes, { minLength: 12, maxLength: 12 }), (sketch, answers) => {
      const plan = planOfSketch(sketch);
      if (!plan.singleLine) return;
      singleLines++;
      for (const outcome of [...answers, namingTwoLabels(sketch)]) {
        const moves = play(plan, ({ node }) => {
          const routing = route(plan.nodes[node], node === plan.entry ? outcome : { kind: "skipped" }, () => true);
          return routing.kind === "taken" ? routing.to : [];
        });
        for (const { task, to, advance, frontier } of moves) {
          const most = [frontier.live.size, frontier.held.size + 1, ...frontier.visits.values()];
          expect(Math.max(...most)).toBe(1);
          expect(retire(plan, frontierAt(task), task, to)).toEqual(advance);
        }
      }
    }),
    { seed: 1, numRuns: 1000 },
  );
  expect(singleLines).toBeGreaterThan(200);
});
