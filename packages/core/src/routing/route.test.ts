import type { Json } from "@drover/spec";
import { expect, test } from "vitest";
import { planOfSketch } from "../../../../test/support/plans.ts";
import { holds, route, type Routed } from "../index.ts";

/** Edge number n leads to the node named n, unless it says otherwise. */
function routed(edges: object[], outcome: Routed, node: object = {}) {
  const plan = planOfSketch({
    edges: edges.map((edge, place) => JSON.parse(JSON.stringify({ from: "a", to: String(place), ...edge }))),
    nodes: { a: node },
  });
  const environment = { lookup: () => null, nowMs: 0, onMissing() {} };
  const routing = route(plan.nodes[plan.entry], outcome, (expression) => holds(expression, environment));
  return routing.kind === "taken" ? routing.to.map((to) => plan.nodes[to].id).join() : routing.kind;
}

const said = (output: Json): Routed => ({ kind: "completed", output });
const labels = (...conditions: string[]) => conditions.map((condition) => ({ condition }));

test.each<[string[], Json, string]>([
  [["billing", "other"], " billing\n", "0"],
  [["billing", "other"], '**"Billing."**', "0"],
  [["billing", "other"], "«Other»。", "1"],
  [["billing", "other"], "billing or other", "unmatched"],
  [["yes", "Yes"], "Yes", "1"],
  [["yes", "Yes"], "YES", "0,1"],
  [["Done!", "no"], "done", "0"],
  [["C", "C#"], "c#.", "1"],
  [["1", "-1"], "-1.", "1"],
  [["é"], "E\u0301", "0"],
  [["?", "no"], "?", "0"],
  [["?", "no"], "...", "unmatched"],
  [["?", "no"], "", "unmatched"],
  [["1", "true", "null"], 1, "0"],
  [["1", "true", "null"], true, "1"],
  [["1", "true", "null"], null, "2"],
  [["yes"], { verdict: "yes" }, "unmatched"],
])("the labels %j answer %j with %s", (conditions, output, to) => {
  expect(routed(labels(...conditions), said(output))).toBe(to);
});

test.each<[Json, string]>([
  [{ result: { verdict: "yes" } }, "0"],
  ['{"result": {"verdict": "No."}}', "1"],
  ['```json\n{"result": {"verdict": "no"}}\n```', "1"],
  [{ verdict: "yes" }, "unmatched"],
  ["yes", "0"],
])("a node that maps result.verdict answers %j with %s", (output, to) => {
  expect(routed(labels("yes", "no"), said(output), { outputs: { verdict: "result.verdict" } })).toBe(to);
});

const [TRUE, FALSE, OTHERWISE] = [{ when: "true" }, { when: "false" }, { otherwise: true }];
const byOutcome = [{}, { on: "failure" }, { on: "always" }];

test.each<[string, object[], Routed, string]>([
  ["every true edge is taken", [TRUE, FALSE, {}, { condition: "1 < 2" }], said(""), "0,2,3"],
  ["a node is entered once", [{}, { ...TRUE, to: "0" }], said(""), "0"],
  ["otherwise yields to a conditional edge", [OTHERWISE, TRUE], said(""), "1"],
  ["otherwise does not yield to a plain edge", [{}, FALSE, OTHERWISE], said(""), "0,2"],
  ["an edge to nowhere ends the branch", [{ ...TRUE, to: undefined }, OTHERWISE], said(""), ""],
  ["success closes the failure edges", byOutcome, said(""), "0,2"],
  ["failure closes the success edges", byOutcome, { kind: "failed" }, "1,2"],
  ["a skipped step goes on as after a success", byOutcome, { kind: "skipped" }, "0,2"],
  ["a skipped step matches no label", [...labels("null"), OTHERWISE], { kind: "skipped" }, "1"],
  ["a failure needs an edge of its own", [{}, OTHERWISE], { kind: "failed" }, "unmatched"],
  ["a success needs none", [{ on: "failure" }], said(""), ""],
])("%s", (_, edges, outcome, to) => {
  expect(routed(edges, outcome)).toBe(to);
});

test.each<[object[], string]>([
  [[FALSE, TRUE, {}], "1"],
  [[OTHERWISE, TRUE], "1"],
  [[FALSE, OTHERWISE, OTHERWISE], "1"],
  [[FALSE], "unmatched"],
])("a node that takes only its first true edge of %j takes %s", (edges, to) => {
  expect(routed(edges, said(""), { route: "first" })).toBe(to);
});
