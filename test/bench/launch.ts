import { closeSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { spawnTethered } from "../../packages/embedded/src/host/tether.js";
import type { Site } from "./contender.ts";

const QUOTED_LOG_CHARS = 2000;
const RETRY_MS = 50;
const RETRY_LIMIT_MS = 60_000;

interface Program {
  name: string;
  command: string;
  args: string[];
  env?: Record<string, string>;
  stopSignal?: NodeJS.Signals;
}

/** Starts a program that sees none of the user's keys, proxies or settings. If it ends by itself, the trial fails. */
export function launch(site: Site, { name, command, args, env, stopSignal = "SIGKILL" }: Program) {
  const { folder, stops, signal, fail } = site;
  signal.throwIfAborted();
  const logFile = join(folder, `${name}.log`);
  const log = openSync(logFile, "w");
  const { child, ended } = spawnTethered(command, args, {
    cwd: folder,
    env: { PATH: process.env.PATH, HOME: folder, TMPDIR: folder, DO_NOT_TRACK: "1", ...env },
    stdio: ["ignore", log, log],
    orphanSignal: "KILL",
  });
  closeSync(log);

  const readLog = () => readFileSync(logFile, "utf8");
  const gone = ended.then(() => fail(`${name} ended. Its last words:\n${readLog().slice(-QUOTED_LOG_CHARS)}`), fail);
  stops.defer(() => {
    child.kill(stopSignal);
    return gone;
  });
  return { pid: child.pid!, readLog };
}

/** For what fails until a program has started. */
export async function retry<Result>({ signal }: Site, attempt: () => Result | Promise<Result>): Promise<Result> {
  const giveUpAtMs = performance.now() + RETRY_LIMIT_MS;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (performance.now() > giveUpAtMs) throw error;
      await sleep(RETRY_MS, undefined, { signal });
    }
  }
}
