import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, vi } from "vitest";
import { livePid } from "../../packages/embedded/src/host/process-identity.js";

export const ROOT = join(import.meta.dirname, "../..");

export type Sandbox = ReturnType<typeof createSandbox>;

/** A working folder and a data folder of their own, and none of the developer's keys or servers. */
export function createSandbox() {
  const folder = mkdtempSync(join(tmpdir(), "drover-cli-"));
  const dataDir = mkdtempSync(join(tmpdir(), "drover-cli-data-"));
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(DROVER_|OPENAI_|ANTHROPIC_|GEMINI_|DATABASE_URL$|REDIS_URL$)/.test(name),
  );
  const baseEnv = { ...Object.fromEntries(inherited), DROVER_DATA_DIR: dataDir, DROVER_PORT: "0" };
  const stops: (() => Promise<unknown>)[] = [];

  function start(args: string[], env: Record<string, string> = {}) {
    const child = spawn(process.execPath, [join(ROOT, "bin/drover.js"), ...args], {
      cwd: folder,
      env: { ...baseEnv, ...env },
      stdio: ["ignore", "pipe", "pipe"],
    });
    const output = { stdout: "", stderr: "" };
    child.stdout.setEncoding("utf8").on("data", (text) => (output.stdout += text));
    child.stderr.setEncoding("utf8").on("data", (text) => (output.stderr += text));
    const ended = once(child, "close").then(([code]) => ({ code, ...output }));

    function kill(signal: NodeJS.Signals) {
      child.kill(signal);
      return ended;
    }

    async function untilPrinted(pattern: RegExp): Promise<RegExpExecArray> {
      const printed = () => output.stdout + output.stderr;
      let hasEnded = false;
      void ended.then(() => (hasEnded = true));
      await vi.waitUntil(() => hasEnded || pattern.test(printed()), { timeout: 120_000 });
      expect(printed()).toMatch(pattern);
      return pattern.exec(printed())!;
    }

    stops.push(() => kill("SIGKILL"));
    return { ended, kill, untilPrinted };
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
