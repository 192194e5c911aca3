import { randomInt, randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { identify, livePid } from "./process-identity.js";

/** @typedef {{ kind: "acquired", release: () => void } | { kind: "held", pid: number }} LockOutcome */

const TIE_BREAKS = 6;

/**
 * A lock between processes that ends with its holder.
 *
 * A contender adds a file named for itself to the folder, then looks for others; of two contenders at least one sees
 * the other. No name is used twice, so clearing away a dead holder's file cannot remove a live one's, which is the
 * race that a single lock file has. When both see each other, both step back for a random time.
 *
 * @param {string} folder
 * @returns {Promise<LockOutcome>}
 */
export async function tryLock(folder) {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (let round = 0; ; round++) {
    const ticket = `${identify(process.pid)}.${randomUUID()}`;
    const release = () => rmSync(join(folder, ticket), { force: true });
    writeFileSync(join(folder, ticket), "", { mode: 0o600 });
    const pid = liveRival(folder, ticket);
    if (pid === undefined) return { kind: "acquired", release };
    release();
    if (round === TIE_BREAKS) return { kind: "held", pid };
    await sleep(randomInt(10, 100));
  }
}

/**
 * Waits for the lock for as long as its holder lives.
 *
 * @template T
 * @param {string} folder
 * @param {() => Promise<T>} work
 * @returns {Promise<T>}
 */
export async function withLock(folder, work) {
  let lock = await tryLock(folder);
  while (lock.kind === "held") lock = await tryLock(folder);
  try {
    return await work();
  } finally {
    lock.release();
  }
}

/**
 * @param {string} folder
 * @param {string} ownTicket
 */
function liveRival(folder, ownTicket) {
  for (const ticket of readdirSync(folder)) {
    if (ticket === ownTicket) continue;
    const pid = livePid(ticket.slice(0, ticket.indexOf(".")));
    if (pid !== undefined) return pid;
    rmSync(join(folder, ticket), { force: true });
  }
  return undefined;
}
