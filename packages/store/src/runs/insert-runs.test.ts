import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { newRun, openStore } from "../../../../test/support/store.ts";
import { announceWorker, insertRuns } from "../index.ts";

const db = await openStore();
await announceWorker(db, "worker", 4, 3_600_000);

test("a quiet lane's runs are admitted at once, up to half the fleet's slots", async () => {
  const keyId = randomUUID();
  const runs = [keyId, keyId, keyId, randomUUID()].map((lane) => newRun({ keyId: lane, canLaunch: true }));
  expect(await insertRuns(db, runs)).toEqual(["Running", "Running", "Pending", "Running"]);
});

test("a run does not overtake one that waits in its lane", async () => {
  const keyId = randomUUID();
  expect(await insertRuns(db, [newRun({ keyId })])).toEqual(["Pending"]);
  expect(await insertRuns(db, [newRun({ keyId, canLaunch: true })])).toEqual(["Pending"]);
});

test("an idempotency key is taken once for each API key, by groups in any order", async () => {
  const keyId = randomUUID();
  const keyed = (key: number, lane = keyId) =>
    newRun({ keyId: lane, idempotency: { key: `${key}`, requestHash: "hash" } });
  expect(await insertRuns(db, [keyed(-1), keyed(-1), keyed(-1, randomUUID())])).toEqual([
    "Pending",
    undefined,
    "Pending",
  ]);

  const keys = Array.from({ length: 200 }, (_, key) => key);
  const [up, down] = await Promise.all(
    [keys, keys.toReversed()].map((order) =>
      insertRuns(
        db,
        order.map((key) => keyed(key)),
      ),
    ),
  );
  expect(keys.filter((key) => up[key] === down[199 - key])).toEqual([]);
});
