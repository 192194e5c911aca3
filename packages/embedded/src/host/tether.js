import { spawn } from "node:child_process";
import { Duplex } from "node:stream";

/**
 * @typedef {object} Tethered
 * @property {import("node:child_process").ChildProcess} child The program itself, with no wrapper in between.
 * @property {Promise<{ code: number | null, signal: NodeJS.Signals | null }>} ended Its watcher has gone too.
 */

/**
 * Starts a program that a terminal's Ctrl-C does not reach and that cannot outlive this process.
 *
 * The program leads a session of its own. A watcher in its process group reads a pipe that only this process holds.
 * However this process ends, the kernel closes the pipe, and the watcher sends `orphanSignal` to its own group, which
 * no reused pid can have joined. The watcher is forked twice because Postgres takes the death of a child that it does
 * not know for a crash.
 *
 * @param {string} command
 * @param {readonly string[]} args
 * @param {Omit<import("node:child_process").SpawnOptions, "stdio" | "detached">
 *   & { stdio: ("ignore" | "inherit" | "pipe" | number)[], orphanSignal: "INT" | "KILL" }} options
 * @returns {Tethered}
 */
export function spawnTethered(command, args, { stdio, orphanSignal, ...options }) {
  const fd = stdio.length;
  const watcher = `/bin/sh -c 'read -r _; kill -s ${orphanSignal} 0' tether <&${fd} >/dev/null 2>&1`;
  const child = spawn("/bin/sh", ["-c", `(${watcher} &); exec "$@" ${fd}<&-`, "sh", command, ...args], {
    ...options,
    stdio: [...stdio, "pipe"],
    detached: true,
  });
  child.once("exit", () => {
    const pipe = child.stdio[fd];
    if (pipe instanceof Duplex) pipe.on("error", () => pipe.destroy()).end();
  });
  return {
    child,
    ended: new Promise((resolve, reject) => {
      child.on("error", reject).once("close", (code, signal) => resolve({ code, signal }));
    }),
  };
}
