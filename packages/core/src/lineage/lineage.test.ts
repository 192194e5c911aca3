import type { Json, JsonObject } from "@drover/spec";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { edgesOf, planOfSketch } from "../../../../test/support/plans.ts";
import { newestFirst, runOutput, stateOf, traceLineages, variablesFor } from "../index.ts";
import type { Finished, Lineage, Values } from "../index.ts";
import { readPath, writePath } from "../values.ts";

const plan = planOfSketch({
  edges: edgesOf("a>b>c>d>e>f>g"),
  nodes: { a: { outputs: ["x"] }, b: { outputs: { y: "part", x: "absent" } } },
  steps: {
    c: { save_as: "x.one" },
    d: { save_as: "x.two.deep" },
    e: { save_as: "x[1]" },
    f: { save_as: "x[0].one", fallback_step_id: "c" },
  },
});
const initialState = { x: { kept: true }, z: 0 };
const outputOf = (id: string): Json => ({ part: id, two: { from: id } });
const values: Values = (ref) => (typeof ref === "string" ? structuredClone(initialState) : outputOf(ref.taskId));

interface Visit {
  node: number;
  /** How many tasks back each parent is. */
  back: number[];
  as?: Finished["decision"]["as"];
  fellBack?: boolean;
}

function rowsOf(visits: Visit[]): Finished[] {
  const rows: Finished[] = [];
  for (const [place, { node, back, as = "completed", fellBack }] of visits.entries()) {
    const parents = place === 0 ? [] : [...new Set(back.map((steps) => rows[Math.max(0, place - steps)]))];
    const depth = Math.max(-1, ...parents.map(({ task }) => task.depth)) + 1;
    const task = { id: `t${place}`, node, depth, parents: parents.map((parent) => parent.task.id) };
    const step = (fellBack ? plan.steps[node].fallback : undefined) ?? node;
    rows.push({ task, seq: 0, step, error: undefined, outputBytes: 30, decision: { kind: "proceed", as, to: [] } });
  }
  return rows;
}

function trace(rows: Finished[]): Map<string, Lineage> {
  const known = new Map<string, Lineage>();
  traceLineages(plan, rows.toReversed(), known);
  return known;
}

/** The plain way: all the ancestors, depth first, each after its parents and only once. */
function ancestors(rows: Finished[], { task }: Finished, seen = new Set<string>()): Finished[] {
  return task.parents.flatMap((id) => {
    if (seen.has(id)) return [];
    seen.add(id);
    const parent = rows[Number(id.slice(1))];
    return [...ancestors(rows, parent, seen), parent];
  });
}

function plainView(history: Finished[]) {
  const state: JsonObject = structuredClone(initialState);
  const steps: JsonObject = {};
  const completed = history.filter(({ decision }) => decision.as === "completed");
  for (const { task, step } of completed) {
    for (const [key, path] of plan.nodes[task.node].outputs) state[key] = readPath(outputOf(task.id), path) ?? null;
    for (const { saveAs } of [plan.steps[task.node], plan.steps[step]]) {
      if (saveAs) writePath(state, saveAs, outputOf(task.id));
    }
  }
  for (const { task, step, decision } of history) {
    const output = decision.as === "completed" ? outputOf(task.id) : null;
    for (const place of [task.node, step]) steps[plan.steps[place].id] = { output, error: null, approval: null };
  }
  return { history: history.map(({ task }) => task.id), outputCount: completed.length, state, steps };
}

function stepsSeenBy({ before, task }: Lineage, steps: Set<string> | "all") {
  const viewpoint = { plan, node: plan.nodes[task.node], before };
  return variablesFor(viewpoint, { variables: new Set(["steps"]), steps })
    .get("steps")!
    .read(values);
}

function view(lineage: Lineage) {
  const { before } = lineage;
  return {
    history: [...newestFirst(before)].toReversed().map(({ task }) => task.id),
    outputCount: before.outputCount,
    state: stateOf(before).read(values),
    steps: stepsSeenBy(lineage, "all"),
  };
}

const visit = fc.record({
  node: fc.nat(plan.nodes.length - 1),
  back: fc.array(fc.integer({ min: 1, max: 7 }), { minLength: 1, maxLength: 3 }),
  as: fc.constantFrom("completed", "completed", "completed", "skipped", "failed"),
  fellBack: fc.boolean(),
});
const histories = fc.array(visit, { minLength: 1, maxLength: 25, size: "max" }).map(rowsOf);

test("a task sees each ancestor once, branch after branch, and the state and results that they leave", () => {
  fc.assert(
    fc.property(histories, (rows) => {
      const known = trace(rows);
      for (const row of rows) expect(view(known.get(row.task.id)!)).toEqual(plainView(ancestors(rows, row)));
    }),
    { seed: 1, numRuns: 300 },
  );
});

/** `a`, `b` and `c`, then a loop of diamonds in which `f` falls back on `c` just once. */
function longLoop(passes: number): Finished[] {
  const pass = (count: number): Visit[] => [
    { node: 3, back: [1] },
    { node: 5, back: [2], fellBack: count === 100 },
    { node: 4, back: [1, 2] },
  ];
  const start = [0, 1, 2].map((node) => ({ node, back: [1] }));
  return rowsOf([...start, ...Array.from({ length: passes }, (_, count) => pass(count)).flat()]);
}

test("late in a long loop, a task still sees what ran at the start", () => {
  const rows = longLoop(300);
  const known = trace(rows);
  for (const row of rows.filter((_, place) => place % 256 < 4)) {
    const plain = plainView(ancestors(rows, row));
    expect(view(known.get(row.task.id)!)).toEqual(plain);
    expect(stepsSeenBy(known.get(row.task.id)!, new Set(["c", "g"]))).toEqual({ c: plain.steps.c });
  }
});

/** Counts the looks at a task's id or node, which any walk through the history has to take. */
function watched(rows: Finished[]) {
  const counter = { looks: 0 };
  const get = (task: Finished["task"], key: keyof Finished["task"]) => (counter.looks++, task[key]);
  return { counter, known: trace(rows.map((row) => ({ ...row, task: new Proxy(row.task, { get }) }))) };
}

test("a pass of a loop does not walk through all the passes before it", () => {
  const rows = longLoop(2000);
  const { counter, known } = watched(rows);
  expect(counter.looks).toBeLessThan(100 * rows.length);
  counter.looks = 0;
  stepsSeenBy(known.get(rows.at(-1)!.task.id)!, new Set(["a"]));
  expect(counter.looks).toBeLessThan(rows.length / 10);
});

test("a run's output is that of its last nodes, without any that failed or that a join went on from", () => {
  fc.assert(
    fc.property(histories, fc.uniqueArray(fc.nat(24), { minLength: 1, maxLength: 4 }), (rows, places) => {
      const known = trace(rows);
      const leaves = [...new Set(places.map((place) => rows[place % rows.length]))];
      const followed = new Set(leaves.flatMap((leaf) => ancestors(rows, leaf)));
      const last = leaves.filter((leaf) => leaf.decision.as !== "failed" && !followed.has(leaf));
      const outputs = last.map(({ task }) => outputOf(task.id));
      expect(runOutput(leaves.map(({ task }) => known.get(task.id)!)).read(values)).toEqual(
        outputs.length === 1 ? outputs[0] : outputs.map((output) => JSON.stringify(output)).join("\n\n"),
      );
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("a loop that leaves a last node behind at every pass is walked once for the run's output", () => {
  const rows = longLoop(300);
  const { counter, known } = watched(rows);
  counter.looks = 0;
  runOutput([...known.values()]);
  expect(counter.looks).toBeLessThan(10 * rows.length);
});
