import { constants } from "node:os";
import { spawnTethered } from "../../packages/embedded/src/host/tether.js";

/** @type {NodeJS.Signals[]} */
const FORWARDED = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"];

/** One Ctrl-C arrives twice, from the terminal and again from npm. Passed on twice, it would mean "do not drain". */
const ECHO_MS = 1000;
const PARENT_POLL_MS = 200;

/** @type {{ signal: NodeJS.Signals, atMs: number } | undefined} */
let lastForwarded;

/**
 * Runs one step, and returns only if it succeeded and nobody asked to stop. Otherwise this process ends as the step did.
 * The step hears signals through this process alone, and dies with it.
 *
 * @param {readonly string[]} commandLine
 * @param {{ env?: NodeJS.ProcessEnv, stdout?: number }} options
 */
export async function runOrExit([command = "", ...args], { env = process.env, stdout = 1 }) {
  /** @param {NodeJS.Signals} signal */
  const forward = (signal) => {
    const atMs = performance.now();
    if (lastForwarded?.signal === signal && atMs - lastForwarded.atMs < ECHO_MS) return;
    lastForwarded = { signal, atMs };
    step.child.kill(signal);
  };
  for (const signal of FORWARDED) process.on(signal, forward);
  const step = spawnTethered(command, args, { env, stdio: [0, stdout, 2], orphanSignal: "KILL" });
  const { code, signal } = await step.ended;
  if (signal) process.exit(128 + constants.signals[signal]);
  if (code !== 0 || lastForwarded) process.exit(code);
  for (const forwarded of FORWARDED) process.off(forwarded, forward);
}

/** npm cannot pass on a kill -9, so its death shows only as a new parent. A step that is already draining may finish. */
export function exitWithNpm() {
  if (process.env.npm_lifecycle_event === undefined) return;
  const npm = process.ppid;
  setInterval(() => {
    if (process.ppid !== npm && !lastForwarded) process.exit(128 + constants.signals.SIGKILL);
  }, PARENT_POLL_MS).unref();
}
