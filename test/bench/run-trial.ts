import { mkdtemp, readFile, rm } from "node:fs/promises";
import { constants, tmpdir } from "node:os";
import { join } from "node:path";
import { spawnTethered } from "../../packages/embedded/src/host/tether.js";
import type { Trial } from "./contender.ts";
import type { Reading } from "./reading.ts";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;
const STOP_LIMIT_MS = 45_000;

/** Most peers execute their steps in the trial's process, and gain from the larger heap. Drover's processes get none. */
const NODE_FLAGS = ["--no-deprecation", "--max-old-space-size=4096", "--max-semi-space-size=64"];

const PEER_ENV = {
  NODE_ENV: "production",
  DO_NOT_TRACK: "1",
  RESTATE_LOGGING: "ERROR",
  LANGSMITH_TRACING: "false",
  LANGSMITH_TRACING_V2: "false",
  LANGCHAIN_TRACING: "false",
  LANGCHAIN_TRACING_V2: "false",
};

/** Takes one reading in a process of its own. A failure or a signal ends the benchmark, once the trial is cleared away. */
export async function runTrial(trial: Trial): Promise<Reading> {
  const interruption = new AbortController();
  const interrupt = (signal: NodeJS.Signals) => interruption.abort(128 + constants.signals[signal]);
  for (const signal of SIGNALS) process.on(signal, interrupt);

  const folder = await mkdtemp(join(tmpdir(), "drover-bench-"));
  const reading = await takeReading(trial, folder, interruption.signal).finally(() =>
    rm(folder, { recursive: true, force: true, maxRetries: 10 }),
  );
  for (const signal of SIGNALS) process.off(signal, interrupt);

  if (interruption.signal.aborted) process.exit(interruption.signal.reason);
  if (reading === undefined) {
    console.error(`${trial.contender} failed under ${trial.workload}, in round ${trial.round}.`);
    process.exit(1);
  }
  return reading;
}

async function takeReading(trial: Trial, folder: string, interrupted: AbortSignal): Promise<Reading | undefined> {
  if (interrupted.aborted) return undefined;
  const readingFile = join(folder, "reading.json");
  const args = [...NODE_FLAGS, join(import.meta.dirname, "trial.ts"), JSON.stringify(trial), folder, readingFile];
  // What a peer prints goes to stderr, so that stdout holds the report alone.
  const { child, ended } = spawnTethered(process.execPath, args, {
    env: { ...process.env, ...PEER_ENV },
    stdio: ["ignore", 2, 2],
    orphanSignal: "INT",
  });

  const stop = () => {
    child.kill("SIGINT");
    setTimeout(() => child.kill("SIGKILL"), STOP_LIMIT_MS).unref();
  };
  interrupted.addEventListener("abort", stop);
  const limitSeconds = 300 + 30 * trial.seconds;
  const limit = setTimeout(() => {
    console.error(`The trial has not ended after ${limitSeconds} s.`);
    stop();
  }, limitSeconds * 1000);

  const { code } = await ended.finally(() => clearTimeout(limit));
  return code === 0 ? JSON.parse(await readFile(readingFile, "utf8")) : undefined;
}
