import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { readFile, rename, rm, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { type Connection, createClient } from "@drover/client";
import { defaultDataDir } from "@drover/embedded";
import { z } from "zod";

const announcement = z.object({ pid: z.int().positive(), url: z.url(), apiKey: z.string() });
/** The commands that let others call the API which they have started. */
const OWNERS = ["dev", "batch"] as const;
type Owner = (typeof OWNERS)[number];

const PROBE_TIMEOUT_MS = 5000;

/** The command line's own files beside the embedded data. Only the process that holds the folder's lock writes them. */
export class DataFolder {
  readonly path: string;
  readonly keyFile: string;

  constructor(path = defaultDataDir()) {
    this.path = resolve(path);
    this.keyFile = join(this.path, "api-key");
  }

  async keptKey(): Promise<string> {
    const kept = existsSync(this.keyFile) ? (await readFile(this.keyFile, "utf8")).trim() : "";
    if (kept !== "") return kept;
    const key = randomBytes(32).toString("hex");
    await writePrivate(this.keyFile, `${key}\n`);
    return key;
  }

  async announce(owner: Owner, { url, apiKey }: Connection): Promise<void> {
    await writePrivate(this.#announcementFile(owner), JSON.stringify({ pid: process.pid, url, apiKey }));
  }

  async withdraw(): Promise<void> {
    for (const owner of OWNERS) await rm(this.#announcementFile(owner), { force: true });
  }

  /** The file outlives a `kill -9`, and by now another program may have the port, so the pid must be alive too. */
  async find(owner: Owner): Promise<Connection | undefined> {
    try {
      const { pid, url, apiKey } = announcement.parse(
        JSON.parse(await readFile(this.#announcementFile(owner), "utf8")),
      );
      process.kill(pid, 0);
      await createClient({ url }).health(AbortSignal.timeout(PROBE_TIMEOUT_MS));
      return { url, apiKey };
    } catch {
      return undefined;
    }
  }

  #announcementFile(owner: Owner): string {
    return join(this.path, `${owner}.json`);
  }
}

async function writePrivate(file: string, content: string): Promise<void> {
  await writeFile(`${file}.new`, content, { mode: 0o600, flush: true });
  await rename(`${file}.new`, file);
}
