import { newestFirst, stateOf, traceLineages, type Finished, type Lineage, type Plan } from "@drover/core";
import { commit, readAncestries, readValues, type AncestryRequest, type ValueRequest } from "@drover/store";
import * as fc from "fast-check";
import { expect, test, vi } from "vitest";
import { anyGraphs } from "../../../../test/support/graphs.ts";
import { planOf, planOfSketch } from "../../../../test/support/plans.ts";
import { byLuck, play, roll, rowOf } from "../../../../test/support/play.ts";
import { addRuns, newAttempt, openStore } from "../../../../test/support/store.ts";
import { Recall } from "./recall.ts";

const db = await openStore();

function coldRecall() {
  const source = {
    readAncestry: vi.fn(async (request: AncestryRequest) => (await readAncestries(db, [request]))[0]),
    readValue: vi.fn(async (request: ValueRequest) => (await readValues(db, [request]))[0]!),
  };
  return { ...source, recall: new Recall(source) };
}

/** Stores a run in which every task's first attempt was retried, and gives the lineages as their writer had them. */
async function recorded(plan: Plan, finished: Finished[]) {
  const [runId] = await addRuns(db, 1);
  const retry = { kind: "continue", progress: { step: 0, attempt: 2, throttles: 0 }, dueAt: 0 } as const;
  const rows = finished.map((row) => ({ ...row, seq: 1, outputBytes: 8 }));
  const attempts = rows.flatMap((row) => [newAttempt("", { ...row, seq: 0, decision: retry }), newAttempt("", row)]);
  await commit(
    db,
    attempts.map((attempt) => ({ runId, generation: 0, attempt })),
  );
  const warm = new Map<string, Lineage>();
  traceLineages(plan, rows, warm);
  return { runId, warm: [...warm.values()] };
}

function view({ task, before, after }: Lineage) {
  const history = [...newestFirst(after)].map((row) => `${row.task.id}.${row.seq}`).join();
  return { task, history, parents: before.parents.map((parent) => parent.task.id), state: stateOf(after).refs };
}

function recallOf(recall: Recall, plan: Plan, runId: string, wanted: Lineage[]) {
  const ids = wanted.map(({ task }) => task.id);
  return recall.lineages(plan, runId, ids, Math.max(...wanted.map(({ task }) => task.depth)));
}

test("whatever a worker has cached, it recalls the lineages that their writers had", async () => {
  await fc.assert(
    fc.asyncProperty(anyGraphs, fc.nat(), async (sketch, luck) => {
      const plan = planOfSketch({ ...sketch, steps: { n1: { save_as: "one" }, n2: { save_as: "two" } } });
      const { runId, warm } = await recorded(
        plan,
        [...play(plan, byLuck(plan, luck))].map((move) => rowOf(plan, move)),
      );
      const { recall } = coldRecall();
      for (const lineage of warm) if (roll(5, luck, lineage.task.id) === 0) recall.keepLineage(runId, lineage);
      const wanted = [warm.at(-1)!, warm[roll(warm.length, luck)]];
      expect((await recallOf(recall, plan, runId, wanted)).map(view)).toEqual(wanted.map(view));
    }),
    { seed: 1, numRuns: 40 },
  );
});

const chain = planOf({ steps: Array.from({ length: 1000 }, (_, place) => ({ id: `step${place}` })) });
const { runId, warm } = await recorded(
  chain,
  [...play(chain, byLuck(chain, 0))].map((move) => rowOf(chain, move)),
);
const last = warm.slice(-1);

test("a cold worker reads a chain of 1,000 in five round trips, once, with its small outputs", async () => {
  const { recall, readAncestry, readValue } = coldRecall();
  const twice = await Promise.all([recallOf(recall, chain, runId, last), recallOf(recall, chain, runId, last)]);
  expect(twice.flat().map(view)).toEqual([...last, ...last].map(view));
  await recallOf(recall, chain, runId, [warm[500]]);
  expect(await recall.value(runId, { taskId: warm[3].task.id, seq: 1 })).toBe('"answer"');
  expect(readAncestry).toHaveBeenCalledTimes(5);
  expect(readValue).not.toHaveBeenCalled();
});

test("a worker that missed a few tasks reads a few rows", async () => {
  const { recall, readAncestry } = coldRecall();
  for (const lineage of warm.slice(0, -3)) recall.keepLineage(runId, lineage);
  expect((await recallOf(recall, chain, runId, last)).map(view)).toEqual(last.map(view));
  expect(readAncestry.mock.settledResults.map(({ value }) => value.length)).toEqual([5]);
});

test("runs of one plan have the same task ids, and are not mistaken for each other", async () => {
  const { recall } = coldRecall();
  recall.keepLineage(runId, last[0]);
  const [other] = await addRuns(db, 1);
  await expect(recallOf(recall, chain, other, last)).rejects.toThrow("has not finished");
});

test("a value is read once, however many ask for it", async () => {
  const { recall, readValue } = coldRecall();
  const texts = await Promise.all([recall.value(runId, "input"), recall.value(runId, "input")]);
  expect([...texts, await recall.value(runId, "input")]).toEqual(['"question"', '"question"', '"question"']);
  expect(await recall.value(runId, "state")).toBe("{}");
  expect(readValue).toHaveBeenCalledTimes(2);
});

test("of a line longer than the cache, the newest tasks stay", async () => {
  const rows = Array.from({ length: 25_000 }, (_, depth) => {
    const task = { id: `task${depth}`, node: 0, depth, parents: depth === 0 ? [] : [`task${depth - 1}`] };
    return { ...newAttempt("", { task }), inlineOutput: undefined };
  });
  const readAncestry = vi.fn(async ({ taskIds, floor }: AncestryRequest) => {
    return rows.slice(Math.max(0, floor), Number(taskIds[0].slice("task".length)) + 1);
  });
  const recall = new Recall({ readAncestry, readValue: async () => null });
  await recall.lineages(chain, runId, ["task24999"], 24_999);
  readAncestry.mockClear();
  await recall.lineages(chain, runId, ["task24999"], 24_999);
  expect(readAncestry).not.toHaveBeenCalled();
});
