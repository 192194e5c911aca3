import { afterAll, beforeAll, expect, test } from "vitest";
import { createDatabase } from "../../../../test/support/servers.ts";
import { setBudget } from "../budgets/budgets.ts";
import { connectPostgres } from "../connect.ts";
import { admitRuns } from "../lanes/admit-runs.ts";
import { readTally } from "../lanes/tallies.ts";
import { migrateUp } from "../migrate.ts";
import type { Db } from "../tables.ts";
import { pauseAtCap, reopenBatch, resumeBatch, saveReview } from "./batch-status.ts";
import { cancelBatch } from "./cancel-batch.ts";
import { insertBatch } from "./insert-batch.ts";
import { readBatch } from "./read-batch.ts";

let db: Db;
let drop: () => Promise<void>;

beforeAll(async () => {
  const database = await createDatabase();
  await migrateUp(database.url);
  [db, drop] = [connectPostgres(database.url, { poolSize: 4 }), database.drop];
  await db
    .insertInto("plans")
    .values({ hash: "plan", workflow_name: "test", simulated: false, source: "{}" })
    .execute();
});
afterAll(() => db.destroy().then(drop));

async function newBatch(total = 10): Promise<string> {
  const id = crypto.randomUUID();
  const item = () => ({ runId: crypto.randomUUID(), id: undefined, input: '"go"', state: "{}" });
  const batch = { id, keyId: id, planHash: "plan", workflowVersion: undefined, total, idempotency: undefined };
  await insertBatch(db, batch, [Array.from({ length: total }, item)]);
  return id;
}

test("a late review does not pause a batch that has been resumed", async () => {
  const id = await newBatch();
  await saveReview(db, id, 0, { pauseCause: "sample" });
  expect(await readBatch(db, id)).toMatchObject({ status: "Paused" });
  await resumeBatch(db, id);

  await saveReview(db, id, 0, { pauseCause: "sample" });

  expect(await readBatch(db, id)).toMatchObject({ status: "Running" });
});

test("a late refusal does not pause a batch whose cap has been raised", async () => {
  const id = await newBatch();
  await setBudget(db, id, { max_tokens: 100 });

  await pauseAtCap(db, id, { costUsd: 5, tokens: 100 });
  expect(await readBatch(db, id)).toMatchObject({ status: "Running" });
  await pauseAtCap(db, id, { costUsd: 5, tokens: 101 });
  expect(await readBatch(db, id)).toMatchObject({ status: "Paused", pauseCause: "budget" });
});

test("of workers that saw the same room, one fills it", async () => {
  const lane = await newBatch();

  const admitted = await Promise.all([1, 2, 3].map(() => admitRuns(db, [{ lane, runs: 3, turn: 0 }])));

  expect(admitted.flat()).toHaveLength(3);
});

test("a cancel ends the admitted runs at once, and turns away a redrive that was under way", async () => {
  const lane = await newBatch();
  await admitRuns(db, [{ lane, runs: 3 }]);

  await cancelBatch(db, lane);

  expect(await readTally(db, lane)).toEqual({ Pending: 7, Running: 0, Cancelled: 3 });
  expect(await reopenBatch(db, lane)).toBe(false);
});
