import { randomBytes, randomInt } from "node:crypto";
import { createServer } from "node:net";
import { join } from "node:path";
import { EmbeddedError } from "./errors.ts";
import { readIfPresent, writePrivate } from "./private-file.ts";

export const LOOPBACK = "127.0.0.1";

// Below the range from which the kernel numbers outgoing connections. In that range, a client that keeps reconnecting
// to a halted server can be given the server's own port.
const FIRST_PORT = 20_000;
const LAST_PORT = 32_000;
const PORT_TRIES = 100;

export function keptPassword(folder: string): string | undefined {
  return readIfPresent(join(folder, "password"));
}

export function newPassword(folder: string): string {
  const password = randomBytes(24).toString("hex");
  writePrivate(join(folder, "password"), password);
  return password;
}

/** The port of the last start while it is free, so that a URL saved in some client goes on working. */
export async function keptPort(folder: string): Promise<number> {
  const file = join(folder, "port");
  const kept = Number.parseInt(readIfPresent(file) ?? "", 10);
  if (kept > 0 && kept < 2 ** 16 && (await isFree(kept))) return kept;
  for (let tries = 0; tries < PORT_TRIES; tries++) {
    const port = randomInt(FIRST_PORT, LAST_PORT);
    if (!(await isFree(port))) continue;
    writePrivate(file, String(port));
    return port;
  }
  throw new EmbeddedError("ServerFailed", `Cannot listen on ${LOOPBACK} between ports ${FIRST_PORT} and ${LAST_PORT}.`);
}

export function isFree(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const probe = createServer((socket) => socket.destroy());
    probe.once("error", () => resolve(false));
    probe.listen(port, LOOPBACK, () => probe.close(() => resolve(true)));
  });
}
