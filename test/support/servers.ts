import { randomBytes } from "node:crypto";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Server, type ServerOptions, startPostgres, startValkey } from "@drover/embedded";
import { Client } from "pg";

/** An empty database on the Postgres that the whole test run shares. A test that stops Postgres needs its own. */
export async function createDatabase(): Promise<{ url: string; drop: () => Promise<void> }> {
  const serverUrl = process.env.TEST_POSTGRES_URL;
  if (serverUrl === undefined) {
    throw new Error("No Postgres was started for this file. Add its folder to WITH_SERVERS in vitest.config.ts.");
  }
  const name = `test_${randomBytes(8).toString("hex")}`;
  await execute(serverUrl, `create database ${name}`);
  const url = new URL(serverUrl);
  url.pathname = name;
  return { url: url.href, drop: () => execute(serverUrl, `drop database if exists ${name} with (force)`) };
}

export function throwawayPostgres(): Promise<Server> {
  return throwaway(startPostgres);
}

export function throwawayValkey(): Promise<Server> {
  return throwaway(startValkey);
}

async function throwaway(start: (options: ServerOptions) => Promise<Server>): Promise<Server> {
  const dataDir = await mkdtemp(join(tmpdir(), "drover-test-"));
  const remove = () => rm(dataDir, { recursive: true, force: true });
  try {
    const server = await start({ dataDir, log: (message) => process.stderr.write(`${message}\n`) });
    // The data is about to be deleted, so there is no point in waiting for it to be saved.
    return { ...server, stop: () => server.halt({ crash: true }).then(server.stop).then(remove) };
  } catch (error) {
    await remove();
    throw error;
  }
}

async function execute(url: string, statement: string): Promise<void> {
  const client = new Client(url);
  await client.connect();
  await client.query(statement).finally(() => client.end());
}
