import { execFile } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { measure } from "./measure.ts";
import { batchOfLength } from "./sizing.ts";
import { summarise } from "./summary.ts";
import { expectedResult, WORKLOADS } from "./workloads.ts";

test("measures Drover end to end and leaves no folder behind", async () => {
  const folder = mkdtempSync(join(tmpdir(), "drover-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));

  const args = [join(import.meta.dirname, "main.ts"), "--workloads", "fan10,latency", "--seconds", "0.01", "--json"];
  const { stdout } = await promisify(execFile)(process.execPath, args, { env: { ...process.env, TMPDIR: folder } });

  const lines = stdout.trimEnd().split("\n");
  expect(lines.map((line) => JSON.parse(line))).toMatchObject([
    { type: "reading", contender: "drover", workload: "fan10", runsPerSecond: expect.any(Number) },
    { type: "reading", contender: "drover", workload: "latency", p50Ms: expect.any(Number) },
    { type: "summary", workload: "fan10", unit: "runs/s" },
    { type: "summary", workload: "latency", unit: "ms (p50)" },
    { type: "setup", versions: { Drover: expect.any(String), Postgres: expect.any(String) } },
  ]);
  expect(readdirSync(folder)).toEqual([]);
});

test("one wrong result fails the reading", async () => {
  const { shape } = WORKLOADS.linear5;
  const run = async (ids) => () => Promise.all(ids.map((id, index) => (index === 7 ? "x" : expectedResult(shape, id))));

  const reading = measure({ versions: {}, run }, WORKLOADS.linear5, { seconds: 6 });

  await expect(reading).rejects.toThrow('run-00000007 gave "x"');
});

test.each([
  ["stays slow until it is warm", (runs, warmSeconds) => runs / (warmSeconds < 5 ? 100 : 900)],
  ["needs a second for a batch of any size", (runs) => 1 + runs / 2000],
  ["is slow throughout", (runs) => runs / 12],
])("the measured batch lasts about as long as wanted for a contender that %s", async (_, secondsFor) => {
  let spentSeconds = 0;
  const batch = await batchOfLength(6, async (runs) => {
    const seconds = secondsFor(runs, spentSeconds);
    spentSeconds += seconds;
    return { runs, seconds };
  });

  expect(batch.seconds).toBeGreaterThanOrEqual(4.8);
  expect(batch.seconds).toBeLessThanOrEqual(7.5);
});

test("a ratio is the median of each round's own, and is above 1 where Drover is ahead", () => {
  const rates = (contender, values) =>
    values.map((runsPerSecond, round) => ({
      measures: "throughput",
      workload: "linear5",
      contender,
      round,
      runsPerSecond,
    }));
  const latency = (contender, p50Ms) => ({ measures: "latency", workload: "latency", contender, round: 0, p50Ms });

  const rows = summarise([
    ...rates("drover", [100, 200, 900]),
    ...rates("restate", [25, 200, 300]),
    latency("drover", 5),
    latency("restate", 10),
  ]);

  expect(rows).toMatchObject([
    { contender: "drover", median: 200, min: 100, max: 900, droverRatio: undefined },
    { contender: "restate", median: 200, droverRatio: 3 },
    { contender: "drover", median: 5 },
    { contender: "restate", median: 10, droverRatio: 2 },
  ]);
});
