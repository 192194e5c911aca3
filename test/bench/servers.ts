import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Server, type ServerOptions, startPostgres, startValkey } from "@drover/embedded";
import { Redis } from "ioredis";
import { Client } from "pg";
import type { Site } from "./contender.ts";

interface BenchServer {
  url: string;
  pid: number;
  versions: Record<string, string>;
}

export async function freshPostgres(site: Site): Promise<BenchServer> {
  const { url } = await start(site, startPostgres);
  const client = new Client(url);
  await client.connect();
  const { rows } = await client.query("show server_version").finally(() => client.end());
  return { url, pid: pidOf(site, "postgres"), versions: { Postgres: rows[0].server_version } };
}

export async function freshValkey(site: Site): Promise<BenchServer> {
  const { url } = await start(site, startValkey);
  const client = new Redis(url);
  const info = await client.info("server").finally(() => client.disconnect());
  const version = (name: string) => new RegExp(`${name}_version:(\\S+)`).exec(info)?.[1];
  const valkey = version("valkey");
  return { url, pid: pidOf(site, "valkey"), versions: valkey ? { Valkey: valkey } : { Redis: version("redis")! } };
}

async function start({ folder, stops, signal }: Site, startServer: (options: ServerOptions) => Promise<Server>) {
  signal.throwIfAborted();
  const server = await startServer({ dataDir: folder, log: console.error });
  // The data is about to be deleted, so there is no point in waiting for it to be saved.
  stops.defer(() => server.halt({ crash: true }).then(server.stop));
  return server;
}

function pidOf({ folder }: Site, server: string): number {
  return Number.parseInt(readFileSync(join(folder, server, "process"), "utf8"), 10);
}
