// The process that takes one reading. It holds the load generator and, for a peer, the worker too.
import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import type { Trial } from "./contender.ts";
import { measure } from "./measure.ts";
import type { Reading } from "./reading.ts";
import { ROSTER } from "./roster.ts";
import { WORKLOADS } from "./workloads.ts";

const [trialJson = "", folder = "", readingFile = ""] = process.argv.slice(2);
const trial: Trial = JSON.parse(trialJson);
const workload = WORKLOADS[trial.workload];

const stops = new AsyncDisposableStack();
const ending = new AbortController();
const ended = once(ending.signal, "abort");

/** Only the first reason counts: clients go on failing while their servers are being stopped. */
function fail(reason: unknown): void {
  if (!ending.signal.aborted) console.error(reason);
  ending.abort();
}
process.on("uncaughtException", fail).on("SIGINT", () => ending.abort());

let exitCode = 1;
try {
  // Not raced with the end, because a server that is still starting has not yet put its stop on the stack.
  const contender = await ROSTER[trial.contender]!.start({
    trial,
    workload,
    folder,
    stops,
    signal: ending.signal,
    fail,
  });
  const figures = await Promise.race([ended.then(() => undefined), measure(contender, workload, trial)]);
  if (figures) {
    const { versions } = contender;
    const reading: Reading = {
      round: trial.round,
      workload: trial.workload,
      contender: trial.contender,
      ...figures,
      versions,
    };
    await writeFile(readingFile, JSON.stringify(reading));
    exitCode = 0;
  }
} catch (error) {
  fail(error);
}
ending.abort();
await stops.disposeAsync().catch(console.error);
process.exit(exitCode);
