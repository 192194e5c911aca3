import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { vi } from "vitest";
import { livePid } from "../../packages/embedded/src/host/process-identity.js";
import { spawnDrover } from "../support/drover-process.ts";

export type Sandbox = ReturnType<typeof createSandbox>;

/** A working folder and a data folder of their own, and none of the developer's keys or servers. */
export function createSandbox() {
  const folder = mkdtempSync(join(tmpdir(), "drover-cli-"));
  const dataDir = mkdtempSync(join(tmpdir(), "drover-cli-data-"));
  const stops: (() => Promise<unknown>)[] = [];

  function start(args: string[], env: Record<string, string> = {}) {
    const started = spawnDrover(args, { cwd: folder, env: { DROVER_DATA_DIR: dataDir, DROVER_PORT: "0", ...env } });
    stops.push(() => started.kill("SIGKILL"));
    return started;
  }

  /** The embedded servers' processes that are alive, by the records that they keep in the data folder. */
  function liveServers(): string[] {
    return ["postgres", "valkey"].filter((name) => {
      const record = join(dataDir, name, "process");
      return existsSync(record) && livePid(readFileSync(record, "utf8").trim()) !== undefined;
    });
  }

  return {
    folder,
    dataDir,
    start,
    liveServers,
    drover: (args: string[], env?: Record<string, string>) => start(args, env).ended,
    async startDev(args: string[] = [], env?: Record<string, string>) {
      const dev = start(["dev", ...args], env);
      const [, url] = await dev.untilPrinted(/ready at (\S+)[^]*Ctrl-C/);
      return { ...dev, url };
    },
    write(name: string, content: unknown) {
      writeFileSync(join(folder, name), typeof content === "string" ? content : JSON.stringify(content, undefined, 2));
    },
    remove: async () => {
      await Promise.all(stops.map((stop) => stop()));
      await vi.waitUntil(() => liveServers().length === 0, { timeout: 60_000 });
      for (const path of [folder, dataDir]) rmSync(path, { recursive: true, force: true });
    },
  };
}
