import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Redis } from "ioredis";
import { Client } from "pg";
import { onTestFinished } from "vitest";

/** Like `mktemp -d`, only its owner may enter it. */
export function tempFolder() {
  const folder = mkdtempSync(join(tmpdir(), "drover-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

export async function stoppedAfterTest<T extends { stop: () => Promise<void> }>(starting: Promise<T>) {
  const started = await starting;
  onTestFinished(started.stop);
  return started;
}

export async function sql(url, text) {
  const client = new Client(url);
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

export async function redis(url, command, ...args) {
  const client = new Redis(url, { lazyConnect: true, retryStrategy: () => null }).on("error", () => {});
  return client.call(command, ...args).finally(() => client.disconnect());
}

/** The identities of the Postgres and the Valkey last started in `dataDir`. */
export function serverIdentities(dataDir) {
  return ["postgres", "valkey"].map((name) => readFileSync(join(dataDir, name, "process"), "utf8"));
}

/** Another process that owns `dataDir`. It leads a process group, as a command in a terminal does. */
export async function startOwner(dataDir) {
  const child = spawn(process.execPath, [join(import.meta.dirname, "owner.ts"), dataDir], {
    stdio: ["pipe", "pipe", "pipe"],
    detached: true,
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  const exited = once(child, "exit");
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const nextReport = async () => JSON.parse((await lines.next()).value);
  return { child, exited, nextReport, ...(await nextReport()) };
}
