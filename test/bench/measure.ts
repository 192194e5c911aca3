import assert from "node:assert/strict";
import type { Contender, Trial } from "./contender.ts";
import type { Figures, Span } from "./reading.ts";
import { batchOfLength, lastsAbout } from "./sizing.ts";
import { cpuSeconds, idleCoreSeconds, peakRssMb } from "./usage.ts";
import { expectedResult, MEMORY_IN_FLIGHT, stepsPerRun, type Workload } from "./workloads.ts";

const LATENCY_WARM_UP_RUNS = 200;
const LATENCY_RUNS = 500;

export function measure(contender: Contender, workload: Workload, trial: Trial): Promise<Figures> {
  const { shape, holdMs } = workload;
  const steps = stepsPerRun(shape);
  let serial = 0;

  /** Resolves, at the last durable completion, to the check of every result. */
  async function run(ids: string[]): Promise<() => Promise<void>> {
    const readResults = await contender.run(ids);
    return async () => {
      const results = await readResults();
      assert.equal(results.length, ids.length, "There is not one result for each run");
      for (const [index, id] of ids.entries()) {
        const expected = contender.expectedResult ?? (await expectedResult(shape, id));
        if (results[index] !== expected) assert.fail(`${id} gave ${JSON.stringify(results[index])}, a wrong result`);
      }
    };
  }

  const newIds = (length: number) => Array.from({ length }, () => `run-${String(serial++).padStart(8, "0")}`);

  function startClock(): (runs: number) => Span {
    const pids = trial.profileDir === undefined ? undefined : contender.pids;
    const cpuBefore = Object.entries(pids ?? {}).map(([role, pid]) => ({ role, pid, before: cpuSeconds(pid) }));
    const idleBefore = idleCoreSeconds();
    const startMs = performance.now();
    return (runs) => {
      const seconds = (performance.now() - startMs) / 1000;
      const idleCores = (idleCoreSeconds() - idleBefore) / seconds;
      const cpu = cpuBefore.map(({ role, pid, before }) => [
        role,
        ((cpuSeconds(pid) - before) * 1000) / (runs * steps),
      ]);
      return { runs, seconds, idleCores, cpuSecondsPer1000Steps: pids && Object.fromEntries(cpu) };
    };
  }

  async function timeBatch(runs: number): Promise<Span> {
    const ids = newIds(runs);
    const stopClock = startClock();
    const check = await run(ids);
    const span = stopClock(runs);
    await check();
    return span;
  }

  async function timeSingleRuns(maxRuns: number, maxSeconds: number): Promise<number[]> {
    const timesMs = [];
    const endMs = performance.now() + maxSeconds * 1000;
    do {
      const startMs = performance.now();
      const check = await run(newIds(1));
      timesMs.push(performance.now() - startMs);
      await check();
    } while (timesMs.length < maxRuns && performance.now() < endMs);
    return timesMs.toSorted((a, b) => a - b);
  }

  async function throughput(): Promise<Figures> {
    const span = await batchOfLength(trial.seconds, timeBatch);
    const runsPerSecond = span.runs / span.seconds;
    const hasWantedLength = lastsAbout(span, trial.seconds);
    return { measures: "throughput", runsPerSecond, stepsPerSecond: runsPerSecond * steps, hasWantedLength, ...span };
  }

  async function latency(): Promise<Figures> {
    await timeSingleRuns(LATENCY_WARM_UP_RUNS, trial.seconds / 3);
    const stopClock = startClock();
    const timesMs = await timeSingleRuns(LATENCY_RUNS, (trial.seconds * 4) / 3);
    const percentile = (share: number) => timesMs[Math.ceil(timesMs.length * share) - 1]!;
    return { measures: "latency", p50Ms: percentile(0.5), p99Ms: percentile(0.99), ...stopClock(timesMs.length) };
  }

  async function memory(): Promise<Figures> {
    const span = await timeBatch(Math.ceil(MEMORY_IN_FLIGHT * trial.seconds));
    return {
      measures: "memory",
      peakRssMb: peakRssMb(contender.pids!.worker!),
      peakStepsInFlight: await contender.peakStepsInFlight!(),
      meanStepsInFlight: (span.runs * steps * holdMs) / 1000 / span.seconds,
      ...span,
    };
  }

  return { throughput, latency, memory }[workload.measures]();
}
