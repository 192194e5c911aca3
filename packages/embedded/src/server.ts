import { resolve } from "node:path";
import { isFree, keptPort } from "./address.ts";
import { claimFolder } from "./data-dir.ts";
import { EmbeddedError } from "./errors.ts";
import { endSurvivor, type ServerProcess } from "./server-process.ts";

export type Log = (message: string) => void;

export interface ServerOptions {
  /** Each server keeps to a subfolder, so both can be given the same one. */
  readonly dataDir: string;
  readonly log?: Log | undefined;
}

export interface Server {
  /** Includes the password. */
  readonly url: string;
  readonly port: number;
  /** Takes the server down until `resume`. With `crash` it gets no chance to save anything. */
  readonly halt: (how?: { crash?: boolean }) => Promise<void>;
  /** Brings it back with the same URL and data. */
  readonly resume: () => Promise<void>;
  readonly restart: (how?: { crash?: boolean }) => Promise<void>;
  /** Shuts down for good and frees the folder for another owner. */
  readonly stop: () => Promise<void>;
}

/** What differs between Postgres and Valkey. */
export interface ServerKind {
  readonly name: string;
  readonly crashSignal: NodeJS.Signals;
  readonly prepare: (folder: string, port: number, log: Log) => Promise<PreparedServer>;
}

export interface PreparedServer {
  readonly url: string;
  /** Resolves once the server accepts connections. */
  readonly launch: () => Promise<ServerProcess>;
}

export async function startServer(kind: ServerKind, { dataDir, log = () => {} }: ServerOptions): Promise<Server> {
  const folder = resolve(dataDir, kind.name.toLowerCase());
  const release = await claimFolder(folder);
  try {
    await endSurvivor(folder);
    const port = await keptPort(folder);
    const server = control(kind, await kind.prepare(folder, port, log), { port, log, release });
    await server.resume();
    return server;
  } catch (error) {
    release();
    throw error;
  }
}

function control(
  { name, crashSignal }: ServerKind,
  { url, launch }: PreparedServer,
  { port, log, release }: { port: number; log: Log; release: () => void },
): Server {
  let running: ServerProcess | undefined;
  let stopped = false;
  let lastTurn = Promise.resolve();

  // Without turns, a stop during a restart would find nothing running and leave the new process behind.
  function inTurn(operation: () => Promise<void>): Promise<void> {
    lastTurn = lastTurn.then(operation, operation);
    return lastTurn;
  }

  async function up(): Promise<void> {
    if (stopped) throw new EmbeddedError("ServerFailed", `${name} was stopped for good. Use halt() for an outage.`);
    if (running) return;
    if (!(await isFree(port))) {
      throw new EmbeddedError("ServerFailed", `${name} cannot start, because another program has taken port ${port}.`);
    }
    const launched = await launch();
    running = launched;
    void launched.ended.then(({ code, signal }) => {
      if (running !== launched) return;
      running = undefined;
      log(`${name} ended unexpectedly (${signal ?? `exit code ${code}`}). Start Drover again to bring it back.`);
    });
  }

  async function down(crash = false): Promise<void> {
    const ending = running;
    running = undefined;
    await ending?.end(crash ? crashSignal : "SIGINT");
  }

  return {
    url,
    port,
    halt: (how) => inTurn(() => down(how?.crash)),
    resume: () => inTurn(up),
    restart: (how) => inTurn(() => down(how?.crash).then(up)),
    stop: () =>
      inTurn(async () => {
        stopped = true;
        await down();
        release();
      }),
  };
}
