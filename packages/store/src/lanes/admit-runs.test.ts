import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { addRuns, openStore } from "../../../../test/support/store.ts";
import { admitRuns, cancelRun, readTally, type RunHead } from "../index.ts";

const db = await openStore();
const idsOf = (heads: RunHead[]) => heads.map(({ id }) => id);

test("each lane gives its oldest waiting runs, as many as it was granted", async () => {
  const [long, short] = [randomUUID(), randomUUID()];
  const [cancelled, ...waiting] = await addRuns(db, 5, long);
  const few = await addRuns(db, 1, short);
  await addRuns(db, 1);
  await cancelRun(db, cancelled);

  const admitted = await admitRuns(db, [
    { lane: short, runs: 3 },
    { lane: long, runs: 2 },
  ]);
  expect(idsOf(admitted)).toEqual([...waiting.slice(0, 2), ...few]);
  expect(admitted[0]).toMatchObject({ status: "Running", generation: 0, admissions: 1, planHash: "plan" });
});

test("a worker that freezes while it admits holds up no other", async () => {
  const lane = randomUUID();
  const ids = await addRuns(db, 4, lane);
  await db.transaction().execute(async (frozen) => {
    expect(idsOf(await admitRuns(frozen, [{ lane, runs: 2 }]))).toEqual(ids.slice(0, 2));
    expect(idsOf(await admitRuns(db, [{ lane, runs: 4 }]))).toEqual(ids.slice(2));
  });
});

test("workers that admit at once take every run exactly once", async () => {
  const lanes = [randomUUID(), randomUUID()];
  const ids = [...(await addRuns(db, 300, lanes[0])), ...(await addRuns(db, 300, lanes[1]))];
  async function drain(runs: number): Promise<RunHead[]> {
    const admitted = await admitRuns(
      db,
      lanes.map((lane) => ({ lane, runs })),
    );
    return admitted.length === 0 ? [] : [...admitted, ...(await drain(runs))];
  }
  const admitted = await Promise.all([3, 5, 7, 11, 13].map(drain));
  expect(idsOf(admitted.flat()).toSorted()).toEqual(ids);
  expect(await readTally(db, lanes[0])).toEqual({ Pending: 0, Running: 300 });
});
