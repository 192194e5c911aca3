import { closeSync, openSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { EmbeddedError } from "./errors.ts";
import { identify, livePid } from "./host/process-identity.js";
import { spawnTethered, type Tethered } from "./host/tether.js";
import { readIfPresent, writePrivate } from "./private-file.ts";

const POLL_MS = 20;
const SHUTDOWN_LIMIT_MS = 30_000;
const QUOTED_LOG_LINES = 10;

/** Both servers say this. Reading the log, unlike connecting, cannot mistake a stranger on the port for our server. */
const READY = /ready to accept connections/i;

export interface Invocation {
  readonly program: string;
  readonly args: readonly string[];
  readonly cwd: string;
  readonly account?: { readonly uid: number; readonly gid: number };
  /** Files or folders that the program finds open, as descriptors 3, 4 and so on. */
  readonly opened?: readonly string[];
}

/** The one process that works in a server's folder, which also holds its log and a record of who it is. */
export class ServerProcess {
  readonly ended: Tethered["ended"];
  readonly #child: Tethered["child"];
  readonly #name: string;
  readonly #logFile: string;

  constructor(folder: string, { program, args, cwd, account, opened = [] }: Invocation) {
    this.#name = basename(program);
    this.#logFile = join(folder, "server.log");
    // A file, not a pipe: a server must still be able to log while it shuts down after its owner's death.
    const log = openSync(this.#logFile, "w", 0o600);
    const descriptors = opened.map((path) => openSync(path, "r"));
    try {
      const { child, ended } = spawnTethered(program, args, {
        ...account,
        cwd,
        // Keeps the owner's API keys from the server, and PGPORT and its like from changing it.
        env: { PATH: "/usr/bin:/bin", LC_ALL: "C" },
        stdio: ["ignore", log, log, ...descriptors],
        orphanSignal: "INT",
      });
      this.#child = child;
      this.ended = ended;
    } finally {
      for (const descriptor of [log, ...descriptors]) closeSync(descriptor);
    }
    if (this.#child.pid !== undefined) writePrivate(recordFile(folder), identify(this.#child.pid) ?? "");
  }

  /** Has no time limit, because recovery after a crash takes as long as there is data to replay. */
  async becomesReady(): Promise<boolean> {
    while (!READY.test(this.readLog())) {
      if (await Promise.race([this.ended, sleep(POLL_MS)])) return false;
    }
    return true;
  }

  async end(signal: NodeJS.Signals): Promise<void> {
    this.#child.kill(signal);
    const limit = setTimeout(() => this.#child.kill("SIGKILL"), SHUTDOWN_LIMIT_MS);
    await this.ended.finally(() => clearTimeout(limit));
  }

  readLog(): string {
    return readFileSync(this.#logFile, "utf8");
  }

  failure(): EmbeddedError {
    const lastLines = this.readLog().trim().split("\n").slice(-QUOTED_LOG_LINES).join("\n");
    return new EmbeddedError("ServerFailed", `${this.#name} failed. The end of ${this.#logFile}:\n${lastLines}`);
  }
}

/** Ends the process that a dead owner started in this folder, be it still shutting down or parted from its watcher. */
export async function endSurvivor(folder: string): Promise<void> {
  const identity = readIfPresent(recordFile(folder)) ?? "";
  const signal = (name: NodeJS.Signals) => {
    const pid = livePid(identity);
    try {
      if (pid !== undefined) process.kill(pid, name);
    } catch (error) {
      if (livePid(identity) !== undefined) throw error;
    }
  };
  signal("SIGINT");
  signal("SIGCONT");
  for (let waitedMs = 0; livePid(identity) !== undefined; waitedMs += POLL_MS) {
    if (waitedMs >= SHUTDOWN_LIMIT_MS) signal("SIGKILL");
    await sleep(POLL_MS);
  }
}

function recordFile(folder: string): string {
  return join(folder, "process");
}
