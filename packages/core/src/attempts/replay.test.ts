import * as fc from "fast-check";
import { expect, test } from "vitest";
import { anyGraphs } from "../../../../test/support/graphs.ts";
import { planOf, planOfSketch } from "../../../../test/support/plans.ts";
import { byLuck, orders, play, roll, rowOf } from "../../../../test/support/play.ts";
import { deadlineOf, entryTask, replay, type Decided, type Decision, type Frontier } from "../index.ts";

/** Arrivals are put in order only when their join fires. */
function settled({ live, held, visits }: Frontier) {
  const arrivals = [...held].flatMap(([rank, list]) => list.map((arrival) => JSON.stringify([rank, arrival])));
  return { live: Object.fromEntries(live), arrivals: arrivals.toSorted(), visits: Object.fromEntries(visits) };
}

test("a replay of the rows so far, in any order, finds the run where it stands", () => {
  fc.assert(
    fc.property(anyGraphs, fc.nat(), orders, (sketch, luck, order) => {
      const plan = planOfSketch(sketch);
      const rows: Decided[] = [];
      for (const move of play(plan, byLuck(plan, luck), order)) {
        rows.splice(roll(rows.length + 1, luck, rows.length), 0, rowOf(plan, move));
        const { advance, frontier } = move;
        if (advance.kind === "ready" && rows.length > 20 && rows.length % 10 !== 0) continue;
        const replayed = replay(plan, rows);
        const found =
          replayed.kind === "open"
            ? [
                settled(replayed.frontier),
                replayed.open.map(({ task }) => task.id).toSorted(),
                replayed.retired.toSorted(),
              ]
            : replayed;
        const expected =
          advance.kind === "ready"
            ? [settled(frontier), [...frontier.live.keys()].toSorted(), rows.map(({ task }) => task.id).toSorted()]
            : advance;
        expect(found).toEqual(expected);
      }
    }),
    { seed: 1, numRuns: 300 },
  );
});

const plan = planOf({ steps: [{ id: "only" }] }, { workflow_timeout_secs: 1 });
const task = entryTask(plan);
const progress = { step: 0, attempt: 2, throttles: 0 };
const RETRY: Decision = { kind: "continue", progress, dueAt: 50 };
const ASK: Decision = { kind: "continue", progress: { ...progress, approval: { kind: "awaited" } }, dueAt: 9000 };
const DONE: Decision = { kind: "proceed", as: "completed", to: [] };

function row(seq: number, decision: Decision, at = 0, more: Partial<Decided> = {}): Decided {
  return { task, seq, decision, generation: 0, startedAt: at, finishedAt: at + 10, ...more };
}

test.each([
  ["no row", [], { seq: 0, progress: { ...progress, attempt: 1 }, dueAt: 0 }],
  ["a retry", [row(0, RETRY)], { seq: 1, progress, dueAt: 50 }],
  [
    "a fatal row",
    [row(1, { kind: "fail" }), row(0, RETRY)],
    { seq: 2, progress: { ...progress, attempt: 1 }, dueAt: 0 },
  ],
])("the job that a task needs after %s", (_, rows, job) => {
  expect(replay(plan, rows)).toMatchObject({ kind: "open", open: [{ task, ...job }] });
});

test("only a task's last row counts", () => {
  expect(replay(plan, [row(2, DONE), row(0, RETRY), row(1, { kind: "fail" })])).toEqual({
    kind: "end",
    leaves: [task.id],
  });
});

const other = { task: { id: "other" } };
const redriven = { generation: 1 };

test.each<[string, Decided[], number, number | undefined]>([
  ["has not started before the first step", [], 0, undefined],
  ["starts with the earliest step", [row(0, DONE, 300, other), row(0, DONE, 100)], 0, 1100],
  ["runs through a back-off", [row(0, RETRY, 100), row(1, DONE, 600)], 0, 1100],
  ["stands still until an answer", [row(0, ASK, 100), row(1, DONE, 610)], 0, 1600],
  ["stands still until now without one", [row(0, ASK, 100)], 0, 5990],
  [
    "stands still once for waits that overlap",
    [row(0, ASK, 100), row(1, DONE, 610), row(0, ASK, 200, other), row(1, DONE, 710, other)],
    0,
    1700,
  ],
  ["has not started again just after a redrive", [row(0, { kind: "fail" }, 100)], 1, undefined],
  [
    "forgets the waits before a redrive",
    [row(0, ASK, 100), row(1, { kind: "fail" }, 600), row(2, DONE, 2000, redriven)],
    1,
    3000,
  ],
  [
    "counts what is left of a wait that outlasts a redrive",
    [row(0, ASK, 100), row(0, DONE, 2000, { ...other, ...redriven }), row(1, DONE, 2500, redriven)],
    1,
    3500,
  ],
])("the workflow's clock %s", (_, rows, generation, deadline) => {
  expect(deadlineOf(plan, rows, generation, 5000)).toBe(deadline);
});

test("a workflow without a timeout has no deadline", () => {
  expect(deadlineOf(planOf({ steps: [{ id: "only" }] }), [row(0, DONE)], 0, 5000)).toBeUndefined();
});
