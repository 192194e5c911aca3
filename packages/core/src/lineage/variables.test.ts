import type { Json } from "@drover/spec";
import { expect, test } from "vitest";
import { edgesOf, planOfSketch } from "../../../../test/support/plans.ts";
import { byLuck, play, rowOf } from "../../../../test/support/play.ts";
import { traceLineages, variablesFor, type Finished, type Lineage, type ValueRef } from "../index.ts";

const plan = planOfSketch({
  edges: edgesOf("start>left>meet start>right>meet>after"),
  joins: { meet: ["right", "left"] },
  nodes: { after: { inputs: { who: "side", first: "list[0]", gone: "no.such" } } },
  steps: { left: { save_as: "side" }, right: { save_as: "side" }, after: { save_as: "side" } },
});
const moves = [...play(plan, byLuck(plan, 0))];
const nameOf = (node: number) => plan.nodes[node].id;

function stored(ref: ValueRef): Json {
  if (typeof ref === "string") return ref === "input" ? "question" : { list: [7] };
  const name = nameOf(moves.find(({ task }) => task.id === ref.taskId)!.task.node);
  return ref.seq === 0 ? name : `row ${ref.seq} of ${name}`;
}

/** What the step at `place` or its edges find under `name`. Reading a value that was not announced is a fault. */
function look(place: string, name: string, changes: Record<string, Partial<Finished>> = {}) {
  const known = new Map<string, Lineage>();
  traceLineages(
    plan,
    moves.map((move) => ({ ...rowOf(plan, move), ...changes[nameOf(move.task.node)] })),
    known,
  );
  const [id, edges] = place.split("'s ");
  const finished = [...known.values()].find(({ task }) => nameOf(task.node) === id)!;
  const { before, after, task } = finished;
  const viewpoint = { plan, node: plan.nodes[task.node], before, own: edges ? { finished, after } : undefined };
  const variable = variablesFor(viewpoint, { variables: new Set([name]), steps: new Set(["left"]) }).get(name)!;
  return variable.read((ref) => {
    expect(variable.refs).toContainEqual(ref);
    return stored(ref);
  });
}

test.each([
  ["start", "previous", "question"],
  ["left", "previous", "start"],
  ["meet", "previous", ["right", "left"]],
  ["meet", "input", "question"],
  ["right", "steps", {}],
  ["meet", "steps", { left: { output: "left", error: null, approval: null } }],
  ["right", "state", { list: [7] }],
  ["meet", "state", { list: [7], side: "left" }],
  ["after", "state", { who: "left", first: 7 }],
  ["after's edges", "state", { list: [7], side: "after" }],
  ["left's edges", "output", "left"],
  ["left's edges", "error", null],
  ["left's edges", "side", "left"],
  ["left's edges", "toString", undefined],
])("at %s, %s is %j", (place, name, value) => {
  expect(look(place, name)).toEqual(value);
});

test("a failed step has an error and no output, and changes nothing", () => {
  const left: Partial<Finished> = {
    decision: { kind: "proceed", as: "failed", to: [] },
    error: { code: "InternalError", summary: "It broke", detail: "badly" },
  };
  const error = { code: "InternalError", message: "It broke: badly" };
  expect(look("left's edges", "error", { left })).toEqual(error);
  expect(look("left's edges", "output", { left })).toBeNull();
  expect(look("meet", "steps", { left })).toEqual({ left: { output: null, error, approval: null } });
  expect(look("meet", "previous", { left })).toEqual(["right", null]);
  expect(look("meet", "state", { left })).toMatchObject({ side: "right" });
});

test("a step that was refused and skipped passes a value on, and keeps the answer's data", () => {
  const left: Partial<Finished> = { seq: 2, decision: { kind: "proceed", as: "skipped", to: [], approvalSeq: 1 } };
  expect(look("meet", "steps", { left })).toEqual({ left: { output: null, error: null, approval: "row 1 of left" } });
  expect(look("meet", "previous", { left })).toEqual(["right", "row 2 of left"]);
  expect(look("meet", "state", { left })).toMatchObject({ side: "right" });
});
