import { expect, test } from "vitest";
import { roll } from "../../../../test/support/play.ts";
import { addRuns, newAttempt, openStore } from "../../../../test/support/store.ts";
import { cancelRun, checkJobs, commit, readHistories, readValues, redriveRun } from "../index.ts";
import type { Commit, NewAttempt, RunChange } from "../index.ts";

const db = await openStore();

const COMPLETE: RunChange = { kind: "complete", output: '"done"' };
const FAIL: RunChange = { kind: "fail", error: { code: "InternalError", message: "It broke" } };
const BACK_OFF: RunChange = { kind: "back_off", until: 1_900_000_000_000 };

async function oneRun() {
  const runId = (await addRuns(db, 1))[0];
  return {
    runId,
    entry: (taskId: string, change?: RunChange, fields: Partial<NewAttempt> = {}): Commit => {
      return { runId, generation: fields.generation ?? 0, attempt: newAttempt(taskId, fields), change };
    },
    row: () => db.selectFrom("runs").selectAll().where("id", "=", runId).executeTakeFirstOrThrow(),
    history: async () => (await readHistories(db, [runId]))[0],
  };
}

test("a row comes back as it was written, whatever its text holds", async () => {
  const { runId, entry, history } = await oneRun();
  const hostile = `\0 \ud800 😀 '); -- \\ "{a,b}" NULL`;
  const output = JSON.stringify(hostile);
  const given = entry("task", undefined, {
    task: { id: "task", node: 3, depth: 2, parents: ["b", "a"] },
    output,
    outputBytes: Buffer.byteLength(output),
    error: { code: "InternalError", summary: "It broke", detail: hostile },
    events: [[1, "Noted", { name: hostile }]],
    usage: { promptTokens: 5, completionTokens: 7, costUsd: 0.000_000_123 },
  });
  const large = entry("large", undefined, { output: JSON.stringify("é".repeat(3000)) });
  await commit(db, [given, large]);
  const [first, second] = await history();
  expect(first).toMatchObject({ inlineOutput: undefined, outputBytes: 6002 });
  expect(second).toEqual({ ...given.attempt, output: undefined, inlineOutput: output });
  expect(await readValues(db, [{ runId, ref: { taskId: "large", seq: 0 } }])).toEqual([large.attempt!.output]);
});

test("the first row wins, and the loser's change is void", async () => {
  const { entry, row, history } = await oneRun();
  const first = entry("task");
  expect(await commit(db, [first])).toEqual([true]);
  const later = [entry("task", FAIL), entry("task", COMPLETE), entry("task", undefined, { seq: 1 })];
  expect(await commit(db, later)).toEqual([false, false, true]);
  expect((await history()).map(({ writer }) => writer)).toEqual(
    [first, later[2]].map(({ attempt }) => attempt!.writer),
  );
  expect(await row()).toMatchObject({ status: "Pending", ended_at: null });
});

test("of two rivals in one group, one is written, and its change alone is made", async () => {
  const { entry, row } = await oneRun();
  const written = await commit(db, [entry("task", COMPLETE), entry("task", FAIL)]);
  expect(written.filter(Boolean)).toHaveLength(1);
  expect((await row()).status).toBe(written[0] ? "Completed" : "Failed");
});

test.each([COMPLETE, FAIL, BACK_OFF])("a group that is sent again after its $kind changes nothing", async (change) => {
  const { entry, row, history } = await oneRun();
  const group = [entry("one"), entry("two", change)];
  expect(await commit(db, group)).toEqual([true, true]);
  const before = [await row(), await history()];
  expect(await commit(db, group)).toEqual([false, false]);
  expect([await row(), await history()]).toEqual(before);
});

test("a fatal row and its run's failure are written together", async () => {
  const { entry, row, history } = await oneRun();
  await commit(db, [entry("task", FAIL)]);
  expect(await row()).toMatchObject({
    status: "Failed",
    error: JSON.stringify(FAIL.error),
    ended_at: expect.any(Date),
  });
  expect(await history()).toHaveLength(1);
});

test.each([
  ["cancelled", (id: string) => cancelRun(db, id)],
  ["completed", (runId: string) => commit(db, [{ runId, generation: 0, change: COMPLETE }])],
  ["redriven", (id: string) => cancelRun(db, id).then(() => redriveRun(db, id, 0))],
])("a run that was %s takes no change and no fatal row, but keeps work that was paid for", async (_, end) => {
  const { runId, entry, row, history } = await oneRun();
  await end(runId);
  const before = await row();
  expect(await commit(db, [entry("fatal", FAIL), entry("paid", COMPLETE)])).toEqual([false, true]);
  for (const change of [COMPLETE, FAIL, BACK_OFF]) await commit(db, [{ runId, generation: 0, change }]);
  expect(await row()).toEqual(before);
  expect((await history()).map(({ task }) => task.id)).toEqual(["paid"]);
});

test("among a run's changes in one group, the first ending of its present generation counts", async () => {
  const { runId, entry, row } = await oneRun();
  await cancelRun(db, runId);
  await redriveRun(db, runId, 0);
  const present = { generation: 1 };
  const second: RunChange = { kind: "fail", error: { code: "InternalError", message: "Another broke" } };
  await commit(db, [
    entry("a", COMPLETE),
    entry("b", BACK_OFF, present),
    entry("d", FAIL, present),
    entry("c", second, present),
  ]);
  expect(await row()).toMatchObject({ status: "Failed", error: JSON.stringify(FAIL.error), output: null });
});

test("a back-off sets the time to wake and leaves the run live", async () => {
  const { entry, row } = await oneRun();
  await commit(db, [entry("task", BACK_OFF)]);
  expect(await row()).toMatchObject({ status: "Pending", ended_at: null, wake_at: new Date(BACK_OFF.until) });
});

test("a job is due until its row is there, and void once its generation is over", async () => {
  const { runId, entry } = await oneRun();
  await commit(db, [entry("task")]);
  const job = { runId, taskId: "task", seq: 0, generation: 0 };
  const jobs = [job, { ...job, seq: 1 }, { ...job, seq: 1, generation: 1 }];
  const standings = async () => (await checkJobs(db, jobs)).map(({ kind }) => kind);
  expect(await standings()).toEqual(["recorded", "due", "void"]);
  await cancelRun(db, runId);
  expect(await standings()).toEqual(["void", "void", "void"]);
  await redriveRun(db, runId, 0);
  expect(await standings()).toEqual(["void", "void", "due"]);
});

test("groups that overlap, in any order, leave one winner for each row, and its change", async () => {
  for (let round = 0; round < 5; round++) {
    const runIds = await addRuns(db, 150);
    const groups = [0, 1, 2, 3].map((rival) =>
      runIds
        .toSorted((a, b) => roll(1e9, rival, runIds.indexOf(a)) - roll(1e9, rival, runIds.indexOf(b)))
        .map((runId) => {
          const change: RunChange = { kind: "complete", output: String(rival) };
          return { runId, generation: 0, attempt: newAttempt("task", { output: String(rival) }), change };
        }),
    );
    const written = await Promise.all(groups.map((group) => commit(db, group)));
    const winners = groups.flatMap((group, rival) => group.filter((_, place) => written[rival][place]));
    const runs = await db.selectFrom("runs").select(["id", "output"]).where("id", "in", runIds).orderBy("id").execute();
    expect(winners.map(({ runId, attempt }) => `${runId} ${attempt.output}`).toSorted()).toEqual(
      runs.map(({ id, output }) => `${id} ${output}`),
    );
  }
});

test("groups that fail the same runs, in any order, do not deadlock", async () => {
  const change: RunChange = { kind: "fail", error: { code: "Timeout", message: "Too slow" } };
  for (let round = 0; round < 10; round++) {
    const runIds = await addRuns(db, 150);
    const groups = [runIds, runIds.toReversed(), runIds, runIds.toReversed()].map((order, branch) =>
      order.map((runId) => {
        return { runId, generation: 0, attempt: newAttempt(`task${branch}`, { decision: { kind: "fail" } }), change };
      }),
    );
    const written = await Promise.all(groups.map((group) => commit(db, group)));
    expect(written.flat().filter(Boolean)).toHaveLength(runIds.length);
  }
});
