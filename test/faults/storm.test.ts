import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { expect, vi } from "vitest";
import { testWithFleet, type Fleet } from "../support/fleet.ts";
import { fanOut, toolStep } from "../support/workflows.ts";
import { expectRedisToEmpty, itemsOf } from "./inspect.ts";

const test = testWithFleet({
  workers: 0,
  ownPostgres: true,
  env: { DROVER_CONCURRENCY: "200", DROVER_LEASE_SECONDS: "3", DROVER_SWEEP_SECONDS: "1" },
});

const RUNS = 10_000;
const BRANCHES = ["a", "b", "c"];
const RUNS_BETWEEN_FAULTS = 650;

const journalled = (id: string, value: unknown) => toolStep(id, { tool: "journal", args: { value } });

/** Each output has a stamp of its own execution, and holds the whole outputs that its step was given. */
const WORKFLOW = fanOut(
  BRANCHES.map((id) => journalled(id, { text: `${id} of {{ input }}`, given: "{{ previous }}" })),
  { from: journalled("split", "{{ input }}"), joinInto: journalled("join", "{{ previous }}") },
);

test("10,000 fan-out runs come out right while workers, Redis and Postgres fail", async ({ fleet, annotate }) => {
  await using crew = await startCrew(fleet);
  const emptyRedis = () => fleet.redis.flushall();
  const crashPostgres = () => fleet.postgres.restart({ crash: true });
  const faults = [
    () => crew.replace(0),
    emptyRedis,
    () => crew.replace(1),
    crashPostgres,
    () => crew.replace(2),
    () => crew.replace(0, 1, 2),
    () => emptyRedis().then(() => crew.replace(0)),
    () => Promise.all([crashPostgres(), emptyRedis()]),
    () => crew.replace(1),
    () => emptyRedis().then(() => crew.replace(0, 1, 2)),
    () => crew.replace(2),
    () => crew.replace(0, 1),
  ];
  const items = itemsOf(RUNS);
  const { batch_id } = await fleet.client.batches.submit({ ...WORKFLOW, items });
  const completed = async () => (await fleet.client.batches.get(batch_id)).counts.completed;

  for (const [place, strike] of faults.entries()) {
    await vi.waitUntil(async () => (await completed()) >= (place + 1) * RUNS_BETWEEN_FAULTS, { timeout: 120_000 });
    await strike();
  }
  const { counts } = await fleet.client.batches.wait(batch_id);

  expect(counts).toEqual({ pending: 0, running: 0, interrupted: 0, completed: RUNS, failed: 0, cancelled: 0 });
  expect(await fleet.sql("select status, count(*)::int from runs group by 1")).toEqual([
    { status: "Completed", count: RUNS },
  ]);
  await expectRedisToEmpty(fleet);

  const rows = await fleet.sql("select run_id || '-' || task_id as key, output::json from attempts");
  const recorded = new Map(rows.map(({ key, output }) => [key, output]));
  expect([rows.length, recorded.size]).toEqual([5 * RUNS, 5 * RUNS]);

  // A worker asks Postgres before each step. So it cannot run what was recorded before it started, nor anything twice.
  const workers = await crew.readJournals();
  for (const { executions, recordedBefore } of workers) {
    const keys = executions.map(({ idempotencyKey }) => idempotencyKey);
    expect(keys.filter((key) => recordedBefore.has(key))).toEqual([]);
    expect(new Set(keys).size).toBe(keys.length);
  }

  // Every execution, whether it won or not, was given what is recorded for the steps before it.
  const executions = workers.flatMap((worker) => worker.executions);
  const outputs = new Map(
    executions.map(({ runId, step, idempotencyKey }) => [runId + step, recorded.get(idempotencyKey)]),
  );
  const misfed = executions.filter(({ runId, step, value }) => {
    const outputOf = (id: string) => outputs.get(runId + id);
    if (step === "join") return !isDeepStrictEqual(value, BRANCHES.map(outputOf));
    return step !== "split" && !isDeepStrictEqual(value.given, outputOf("split"));
  });
  expect(misfed).toEqual([]);

  const results = await Array.fromAsync(fleet.client.batches.results(batch_id));
  const wrong = items.filter(({ input }, place) => {
    const { run_id, output } = results[place];
    const result = JSON.parse(output);
    const said = result.value.map(({ value }) => [value.text, value.given.value]);
    const expected = BRANCHES.map((id) => [`${id} of ${input}`, input]);
    return !isDeepStrictEqual(said, expected) || !isDeepStrictEqual(result, outputs.get(`${run_id}join`));
  });
  expect(wrong).toEqual([]);

  await annotate(`${workers.length - 3} workers killed; ${executions.length - rows.length} steps in flight repeated`);
});

/** Three workers at a time. Each has a journal of its own, and a note of the tasks recorded before it started. */
async function startCrew(fleet: Fleet) {
  const folder = await mkdtemp(join(tmpdir(), "drover-journals-"));
  const everyone: { journal: string; recordedBefore: Set<string> }[] = [];

  function hire(recordedBefore: Set<string>) {
    const journal = join(folder, `${everyone.length}.jsonl`);
    everyone.push({ journal, recordedBefore });
    return fleet.spawn(["worker"], { TEST_JOURNAL: journal });
  }

  const present = [hire(new Set()), hire(new Set()), hire(new Set())];
  return {
    async replace(...places: number[]) {
      await Promise.all(places.map((place) => present[place].kill("SIGKILL")));
      const [{ keys }] = await fleet.sql("select string_agg(run_id || '-' || task_id, ' ') as keys from attempts");
      const recorded = new Set<string>(keys.split(" "));
      for (const place of places) present[place] = hire(recorded);
    },
    readJournals: () =>
      Promise.all(
        everyone.map(async ({ journal, recordedBefore }) => {
          // A kill may have cut the last line short, or come before the first.
          const lines = (await readFile(journal, { encoding: "utf8", flag: "a+" })).split("\n").slice(0, -1);
          return { recordedBefore, executions: lines.map((line) => JSON.parse(line)) };
        }),
      ),
    [Symbol.asyncDispose]: () => rm(folder, { recursive: true, force: true }),
  };
}
