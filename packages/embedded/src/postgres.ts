import { rm } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { keptPassword, LOOPBACK, newPassword } from "./address.ts";
import { EmbeddedError } from "./errors.ts";
import { grantAccess } from "./postgres-account.ts";
import { clusterDir, createCluster, POSTGRES_USER, recordedMajor } from "./postgres-cluster.ts";
import { findPostgres } from "./programs.ts";
import { ServerProcess } from "./server-process.ts";
import { type Log, type PreparedServer, type Server, type ServerOptions, startServer } from "./server.ts";

const SETTINGS = {
  listen_addresses: LOOPBACK,
  unix_socket_directories: "",
  fsync: "on",
  synchronous_commit: "on",
  max_connections: "200",
  shared_buffers: "256MB",
  max_wal_size: "2GB",
  random_page_cost: "1.1",
  // Compiling costs more than it saves on short queries.
  jit: "off",
  timezone: "UTC",
  // Failed statements and their details quote users' inputs and outputs, which no log may hold.
  log_min_error_statement: "panic",
  log_error_verbosity: "terse",
  log_checkpoints: "off",
};

/** What Postgres says while backends of a killed server have yet to notice its death. */
const BACKENDS_REMAIN = /pre-existing shared memory block/;
const BACKEND_WAIT_MS = 250;
const BACKEND_WAITS = 120;

export function startPostgres(options: ServerOptions): Promise<Server> {
  // SIGQUIT ends every backend at once and skips the checkpoint, so the next start recovers from the log.
  return startServer({ name: "Postgres", crashSignal: "SIGQUIT", prepare }, options);
}

async function prepare(folder: string, port: number, log: Log): Promise<PreparedServer> {
  const dataMajor = recordedMajor(folder);
  const password = dataMajor === undefined ? newPassword(folder) : keptPassword(folder);
  if (password === undefined) {
    throw new EmbeddedError(
      "DataDirUnusable",
      `${folder} holds Postgres data but not Drover's "password" file. Restore it, or set DROVER_DATA_DIR to a new folder.`,
    );
  }
  const programs = await findPostgres(dataMajor, log);
  if (dataMajor === undefined) await createCluster(folder, programs, password);
  return {
    url: `postgres://${POSTGRES_USER}:${password}@${LOOPBACK}:${port}/postgres`,
    launch: () => launch(folder, join(programs.bin, "postgres"), port),
  };
}

async function launch(folder: string, program: string, port: number): Promise<ServerProcess> {
  const data = clusterDir(folder);
  const { reach, ...access } = grantAccess([data]);
  const settings = Object.entries({ ...SETTINGS, port }).map(([name, value]) => `--${name}=${value}`);
  // The last server is known to be gone, but Postgres would refuse to start if its pid had been given to another
  // process. Its shared memory still keeps a second server off the data.
  await rm(join(data, "postmaster.pid"), { force: true });
  for (let waits = 0; ; waits++) {
    const server = new ServerProcess(folder, { ...access, program, args: ["-D", reach(data), ...settings] });
    if (await server.becomesReady()) return server;
    if (waits === BACKEND_WAITS || !BACKENDS_REMAIN.test(server.readLog())) throw server.failure();
    await sleep(BACKEND_WAIT_MS);
  }
}
