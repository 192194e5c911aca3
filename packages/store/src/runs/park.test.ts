import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { addRuns, newAttempt, openStore } from "../../../../test/support/store.ts";
import { admitRuns, cancelRun, commit, parkRuns, readHeads, recordAnswer, redriveRun, wakeDueRuns } from "../index.ts";

const db = await openStore();

async function admittedRun() {
  const lane = randomUUID();
  await addRuns(db, 1, lane);
  const admit = async () => (await admitRuns(db, [{ lane, runs: 1 }]))[0];
  const head = await admit();
  return {
    id: head.id,
    admit,
    park: async (wakeAt = 9e12) => (await parkRuns(db, [{ head, status: "Interrupted", wakeAt }]))[0],
    answer: () => recordAnswer(db, head.id, newAttempt("gate", { seq: 1 })),
    status: async () => (await readHeads(db, [head.id]))[0]!.status,
  };
}

test("an answer puts a parked run back in line", async () => {
  const run = await admittedRun();
  expect([await run.park(), await run.status()]).toEqual([true, "Interrupted"]);
  expect([await run.answer(), await run.status()]).toEqual(["recorded", "Pending"]);
});

test("a run that was answered after its head was read is not parked, even once it is admitted again", async () => {
  const run = await admittedRun();
  await run.answer();
  expect([await run.park(), await run.status()]).toEqual([false, "Pending"]);
  await run.admit();
  expect([await run.park(), await run.status()]).toEqual([false, "Running"]);
});

test("a run that was cancelled is not parked or answered, even once it is redriven", async () => {
  const run = await admittedRun();
  await cancelRun(db, run.id);
  expect([await run.park(), await run.answer(), await run.status()]).toEqual([false, "too_late", "Cancelled"]);
  await redriveRun(db, run.id, 0);
  await run.admit();
  expect([await run.park(), await run.answer(), await run.status()]).toEqual([false, "too_late", "Running"]);
});

test("of two answers and a parking at once, one answer is recorded and the run does not sleep through it", async () => {
  for (let round = 0; round < 15; round++) {
    const run = await admittedRun();
    const [first, , second] = await Promise.all([run.answer(), run.park(), run.answer()]);
    expect([first, second].toSorted()).toEqual(["recorded", "too_late"]);
    expect(await run.status()).toBe("Pending");
  }
});

test("of an answer and the expiry at once, exactly one takes effect", async () => {
  const change = { kind: "fail", error: { code: "InternalError", message: "Nobody answered" } } as const;
  for (let round = 0; round < 15; round++) {
    const run = await admittedRun();
    const expiry = { runId: run.id, generation: 0, attempt: newAttempt("gate", { seq: 1 }), change };
    const [answered, [expired]] = await Promise.all([run.answer(), commit(db, [expiry])]);
    expect([answered, await run.status()]).toEqual(expired ? ["too_late", "Failed"] : ["recorded", "Pending"]);
  }
});

test("parked runs wake when their time has come, the most overdue first", async () => {
  const runs = [await admittedRun(), await admittedRun(), await admittedRun()];
  for (const [place, run] of runs.entries()) await run.park([2000, 1000, 2001][place]);
  const statuses = () => Promise.all(runs.map((run) => run.status()));
  expect([await wakeDueRuns(db, 2000, 1), ...(await statuses())]).toEqual([1, "Interrupted", "Pending", "Interrupted"]);
  expect([await wakeDueRuns(db, 2000, 9), ...(await statuses())]).toEqual([1, "Pending", "Pending", "Interrupted"]);
});
