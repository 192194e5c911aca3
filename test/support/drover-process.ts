import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { expect, vi } from "vitest";

export const ROOT = join(import.meta.dirname, "../..");

/** An undefined value unsets the variable. */
export type Env = Record<string, string | undefined>;

export type DroverProcess = ReturnType<typeof spawnDrover>;

const DEVELOPERS_OWN = /^(DROVER_|OPENAI_|ANTHROPIC_|GEMINI_|DATABASE_URL$|REDIS_URL$)/;

/** Runs the built `drover` command, with none of the developer's keys or servers. */
export function spawnDrover(args: string[], { cwd, env }: { cwd: string; env: Env }) {
  const inherited = Object.entries(process.env).filter(([name]) => !DEVELOPERS_OWN.test(name));
  const child = spawn(process.execPath, [join(ROOT, "bin/drover.js"), ...args], {
    cwd,
    env: { ...Object.fromEntries(inherited), ...env },
    stdio: ["ignore", "pipe", "pipe"],
  });
  const output = { stdout: "", stderr: "" };
  child.stdout.setEncoding("utf8").on("data", (text) => (output.stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text) => (output.stderr += text));
  const printed = () => output.stdout + output.stderr;

  let hasEnded = false;
  const ended = once(child, "close").then(([code]) => {
    hasEnded = true;
    return { code, ...output };
  });

  return {
    pid: child.pid!,
    ended,
    hasEnded: () => hasEnded,
    printed,
    /** For a signal that does not end the process, such as SIGSTOP. */
    signal: (signal: NodeJS.Signals) => void child.kill(signal),
    kill: (signal: NodeJS.Signals) => {
      child.kill(signal);
      return ended;
    },
    untilPrinted: async (pattern: RegExp): Promise<RegExpExecArray> => {
      await vi.waitUntil(() => hasEnded || pattern.test(printed()), { timeout: 120_000, interval: 20 });
      expect(printed()).toMatch(pattern);
      return pattern.exec(printed())!;
    },
  };
}
