import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { keptPassword, LOOPBACK, newPassword } from "./address.ts";
import { writePrivate } from "./private-file.ts";
import { findValkey } from "./programs.ts";
import { ServerProcess } from "./server-process.ts";
import { type Log, type PreparedServer, type Server, type ServerOptions, startServer } from "./server.ts";

const SETTINGS = {
  bind: LOOPBACK,
  appendonly: "yes",
  appendfsync: "everysec",
  appenddirname: "aof",
  "aof-load-truncated": "yes",
  save: '""',
  // An evicted job is a lost job.
  "maxmemory-policy": "noeviction",
  // Keeps a job's hash in the compact encoding, and spares each of its thirty commands a histogram.
  "hash-max-listpack-value": "1024",
  "latency-tracking": "no",
  // Otherwise Valkey stays up when it cannot write its file, on a full disk for one.
  "shutdown-on-sigint": "force",
};

export function startValkey(options: ServerOptions): Promise<Server> {
  return startServer({ name: "Valkey", crashSignal: "SIGKILL", prepare }, options);
}

async function prepare(folder: string, port: number, log: Log): Promise<PreparedServer> {
  const program = await findValkey(log);
  const password = keptPassword(folder) ?? newPassword(folder);
  const config = join(folder, "valkey.conf");
  const lines = Object.entries({ ...SETTINGS, port, requirepass: password }).map(
    ([name, value]) => `${name} ${value}\n`,
  );
  writePrivate(config, lines.join(""));

  async function launch(): Promise<ServerProcess> {
    const data = join(folder, SETTINGS.appenddirname);
    const hadData = existsSync(data);
    const server = new ServerProcess(folder, { program, args: [config], cwd: folder });
    if (await server.becomesReady()) return server;
    if (!hadData) throw server.failure();
    log(`Valkey did not start with the data in ${data}, so it starts empty. Runs go on from Postgres.`);
    await rm(data, { recursive: true });
    return launch();
  }

  return { url: `redis://:${password}@${LOOPBACK}:${port}`, launch };
}
