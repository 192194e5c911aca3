import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { promisify } from "node:util";
import manifest from "../../../package.json" with { type: "json" };
import type { Site } from "../contender.ts";
import { httpClient } from "../http.ts";
import { launch, retry } from "../launch.ts";
import { freshPostgres, freshValkey } from "../servers.ts";

export const BIN = join(import.meta.dirname, "../../../bin/drover.js");

/** Drover as in production: Postgres, Valkey, an API and a worker, each a process of its own. */
export async function deploy(site: Site, modelUrl: string | undefined) {
  const { inFlight } = site.workload;
  const postgres = await freshPostgres(site);
  const valkey = await freshValkey(site);
  const env = {
    DATABASE_URL: postgres.url,
    REDIS_URL: valkey.url,
    DROVER_API_KEY: randomUUID(),
    DROVER_PORT: "0",
    DROVER_CONFIG: join(import.meta.dirname, "config.js"),
    ...(inFlight !== undefined && { DROVER_CONCURRENCY: String(inFlight) }),
    ...(modelUrl !== undefined && { OPENAI_BASE_URL: modelUrl, OPENAI_API_KEY: "unused" }),
  };
  await promisify(execFile)(process.execPath, [BIN, "migrate", "up"], { env });

  const api = startProcess(site, "api", env);
  const worker = startProcess(site, "worker", env);
  const [, port] = await api.untilLogged(/"url":"http:[^"]+:(\d+)"/);
  await worker.untilLogged(/The worker is ready/);
  return {
    env: { ...env, DROVER_URL: `http://127.0.0.1:${port}` },
    send: httpClient(Number(port), { authorization: `Bearer ${env.DROVER_API_KEY}` }),
    pids: { api: api.pid, worker: worker.pid, postgres: postgres.pid, valkey: valkey.pid },
    versions: { Drover: manifest.version, ...postgres.versions, ...valkey.versions },
  };
}

function startProcess(site: Site, role: "api" | "worker", env: Record<string, string>) {
  const { profileDir, contender, workload, round } = site.trial;
  const profileName = `${contender}-${workload}-${round}-${role}.cpuprofile`;
  const flags = profileDir ? ["--cpu-prof", `--cpu-prof-dir=${profileDir}`, `--cpu-prof-name=${profileName}`] : [];
  const { pid, readLog } = launch(site, {
    name: role,
    command: process.execPath,
    args: [...flags, BIN, role],
    env,
    // Node writes a profile only when it exits by itself.
    stopSignal: profileDir ? "SIGTERM" : "SIGKILL",
  });

  const untilLogged = (pattern: RegExp) =>
    retry(site, () => {
      const match = pattern.exec(readLog());
      if (!match) throw new Error(`Drover's ${role} has not logged ${pattern}:\n${readLog()}`);
      return match;
    });
  return { pid, untilLogged };
}
