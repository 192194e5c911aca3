import assert from "node:assert";
import { setTimeout as sleep } from "node:timers/promises";
import { startApi } from "@drover/api";
import type { Connection } from "@drover/client";
import { type Embedded, startEmbedded } from "@drover/embedded";
import { type Config, createLogger, type LocalSettings, loadConfig, migrateUp } from "@drover/engine";
import { startWorker } from "@drover/worker";
import { hasCode } from "../command-error.ts";
import { explainTakenPort, type Service, stopServices, surviveStrayRejections } from "../process/service.ts";
import { unlessAborted } from "../process/stop-signal.ts";
import { tell } from "../terminal.ts";
import type { DataFolder } from "./data-folder.ts";

export type LocalStack =
  | { kind: "started"; connection: Connection; config: Config; stop: () => Promise<void> }
  | { kind: "dev_is_running"; connection: Connection };

const TURN_POLL_MS = 200;

/** API and worker in this process, on embedded servers. If it fails or is aborted, what it had started is stopped. */
export async function startLocalStack(
  local: LocalSettings,
  folder: DataFolder,
  signal: AbortSignal,
  { withWorker } = { withWorker: true },
): Promise<LocalStack> {
  // A person is reading, so routine log lines appear only on request.
  const log = createLogger(process.env.DROVER_LOG_LEVEL ? local.logLevel : "warn", process.stderr.fd);
  surviveStrayRejections(log);
  const config = await unlessAborted(signal, () => loadConfig(local.configPath));
  const turn = await takeTurn(local, folder, signal);
  if (turn.kind === "dev_is_running") return turn;

  const { servers } = turn;
  const services: Service[] = [];
  async function stop(): Promise<void> {
    await folder.withdraw();
    await stopServices(services, local.shutdownGraceMs, log);
    await servers.stop();
  }

  try {
    await folder.withdraw();
    const databaseUrl = local.databaseUrl ?? servers.databaseUrl;
    const redisUrl = local.redisUrl ?? servers.redisUrl;
    assert(databaseUrl !== undefined && redisUrl !== undefined);
    const apiKey = local.apiKey ?? (await folder.keptKey());
    const settings = { ...local, databaseUrl, redisUrl, apiKey };
    const options = { settings, config, env: process.env, stubByDefault: true, log };

    await unlessAborted(signal, () => migrateUp(databaseUrl));
    const api = await unlessAborted(signal, () => explainTakenPort("DROVER_PORT", local.port, startApi(options)));
    services.push(api);
    const startingWorker = () => explainTakenPort("DROVER_WORKER_PORT", local.workerPort, startWorker(options));
    if (withWorker) services.push(await unlessAborted(signal, startingWorker));
    return { kind: "started", connection: { url: api.url, apiKey }, config, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

/**
 * One process at a time owns the data folder. A `drover run` that owns it is waited for and never joined: it leaves
 * when its own run ends, and its tools come from its own config module.
 */
async function takeTurn(
  local: LocalSettings,
  folder: DataFolder,
  signal: AbortSignal,
): Promise<{ kind: "ours"; servers: Embedded } | { kind: "dev_is_running"; connection: Connection }> {
  const wanted = { postgres: local.databaseUrl === undefined, redis: local.redisUrl === undefined };
  for (let tries = 0; ; tries++) {
    try {
      return { kind: "ours", servers: await startEmbedded({ dataDir: folder.path, ...wanted, log: tell }) };
    } catch (error) {
      if (!hasCode(error, "DataDirInUse")) throw error;
    }
    const connection = await folder.find("dev");
    if (connection !== undefined) return { kind: "dev_is_running", connection };
    if (tries === 0) tell(`Waiting for another drover command to finish with ${folder.path}.`);
    await sleep(TURN_POLL_MS, undefined, { signal });
  }
}
