import { randomUUID } from "node:crypto";
import { sql } from "kysely";
import { expect, test } from "vitest";
import { roll } from "../../../../test/support/play.ts";
import { addRuns, newAttempt, openStore } from "../../../../test/support/store.ts";
import * as store from "../index.ts";

const db = await openStore();
await store.savePlans(db, [{ hash: "plan", workflowName: "test", simulated: false, source: "{}" }]);

async function recount(lane: string): Promise<store.Tally> {
  const { rows } = await sql<{ measure: string; amount: number }>`
    with spent as (
      select prompt_tokens, completion_tokens, cost_usd from attempts join runs on id = run_id where lane = ${lane}
      union all
      select prompt_tokens, completion_tokens, cost_usd from abandoned_attempts join runs on id = run_id where lane = ${lane}
    )
    select status as measure, count(*)::float8 as amount from runs where lane = ${lane} group by status
    union all select 'prompt_tokens', sum(prompt_tokens) from spent
    union all select 'completion_tokens', sum(completion_tokens) from spent
    union all select 'cost_usd', sum(cost_usd::numeric) from spent
    union all select 'unpriced_calls', count(*) from spent where cost_usd is null
  `.execute(db);
  return withoutZeros(Object.fromEntries(rows.map(({ measure, amount }) => [measure, amount])));
}

const withoutZeros = (tally: store.Tally) => Object.fromEntries(Object.entries(tally).filter(([, amount]) => amount));

async function addBatch(total: number) {
  const items = Array.from({ length: total }, () => ({ runId: randomUUID(), id: undefined, input: "1", state: "{}" }));
  const id = randomUUID();
  const batch = {
    id,
    keyId: randomUUID(),
    planHash: "plan",
    workflowVersion: undefined,
    total,
    idempotency: undefined,
  };
  await store.insertBatch(db, batch, [items.slice(0, 3), items.slice(3)]);
  return { id, runIds: items.map(({ runId }) => runId) };
}

/** Does one thing that can be done to a run, whether or not the run is ready for it. */
async function meddle(pick: (bound: number) => number, lanes: string[], runIds: string[]) {
  const lane = lanes[pick(lanes.length)];
  const head = (await store.readHeads(db, [runIds[pick(runIds.length)]]))[0]!;
  const { id: runId, generation } = head;
  const promptTokens = pick(4);
  const usage = {
    promptTokens,
    completionTokens: promptTokens && pick(3),
    costUsd: promptTokens && [null, 0.1, 1e-7][pick(3)]!,
  };
  const attempt = newAttempt(`task${pick(8)}`, { generation, usage });
  const commit = (change?: store.RunChange) => store.commit(db, [{ runId, generation, attempt, change }]);
  const operations = [
    async () => runIds.push(...(await addRuns(db, 1, lanes[0]))),
    () => store.admitRuns(db, [{ lane, runs: 3 }]),
    () => commit().then(() => commit()),
    () => commit({ kind: "complete", output: "1" }),
    () => commit({ kind: "fail", error: { code: "InternalError", message: "It broke" } }),
    () => commit({ kind: "back_off", until: 5 }),
    () =>
      store.recordAbandoned(db, [
        { runId, attempt },
        { runId, attempt },
      ]),
    () => store.recordAnswer(db, runId, attempt),
    () => store.parkRuns(db, [{ head, status: "Retrying", wakeAt: pick(10) }]),
    () => store.parkRuns(db, [{ head, status: "Interrupted", wakeAt: pick(10) }]),
    () => store.wakeDueRuns(db, 5, 2),
    () => store.cancelRun(db, runId),
    () => store.redriveRun(db, runId, generation),
  ];
  await operations[pick(operations.length)]();
}

test("the tallies equal a recount after anything that happens to runs, with folds going on beside it", async () => {
  const [single, batch] = [randomUUID(), await addBatch(25)];
  const lanes = [single, batch.id];
  const runIds = [...batch.runIds, ...(await addRuns(db, 10, single))];
  let draws = 0;
  const pick = (bound: number) => roll(bound, draws++);

  for (let round = 0; round < 6; round++) {
    for (let count = 0; count < 15; count++) {
      await Promise.all([meddle(pick, lanes, runIds), count % 3 === 0 && store.foldTallies(db)]);
      await Promise.all([meddle(pick, lanes, runIds), store.admitRuns(db, [{ lane: batch.id, runs: count % 2 }])]);
      await meddle(pick, lanes, runIds);
    }
    for (const lane of lanes) expect(withoutZeros(await store.readTally(db, lane))).toEqual(await recount(lane));
  }
});

test("a fold leaves one row for each measure, and a lane with nothing to do drops out of admission", async () => {
  const { id, runIds } = await addBatch(4);
  const lane = async () => (await store.readLanes(db)).lanes.find((other) => other.id === id);
  await store.admitRuns(db, [{ lane: id, runs: 1 }]);
  expect(await lane()).toMatchObject({ batch: { status: "Running" }, pending: 3, running: 1, retrying: 0 });

  await Promise.all(runIds.map((runId) => store.cancelRun(db, runId)));
  await store.foldTallies(db);
  expect(await lane()).toBeUndefined();
  expect(await db.selectFrom("lane_tallies").selectAll().where("lane", "=", id).execute()).toEqual([
    { lane: id, measure: "Cancelled", shard: 0, amount: "4" },
  ]);
});
