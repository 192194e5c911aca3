import { join } from "node:path";
import type { Server } from "@drover/embedded";
import { migrateUp } from "@drover/store";
import { Redis } from "ioredis";
import { Pool } from "pg";
import { test } from "vitest";
import { API_KEY, apiHandle } from "./api-handle.ts";
import { ROOT, spawnDrover, type DroverProcess, type Env } from "./drover-process.ts";
import { startProxy } from "./proxy.ts";
import { startScriptedModel, type ScriptedModel } from "./scripted-model.ts";
import { startScriptedTools, type ScriptedTools } from "./scripted-tools.ts";
import { createDatabase, throwawayPostgres, throwawayValkey } from "./servers.ts";

export interface FleetOptions {
  /** How many workers are there from the start. One by default. */
  workers?: number;
  /** For every process. */
  env?: Env;
  /** A Postgres server for this fleet alone, which its tests may stop. */
  ownPostgres?: boolean;
}

export type Fleet = Awaited<ReturnType<typeof startFleet>>;

const LOG_TAIL_CHARS = 4000;

/**
 * A `test` whose cases share one fleet: a database, a Valkey, an API and workers. Each case starts with fresh scripts
 * and no unfinished run, and the processes and proxies that it starts end with it.
 */
export function testWithFleet(options: FleetOptions = {}) {
  return test.extend<{ sharedFleet: Fleet; fleet: Fleet; model: ScriptedModel; tools: ScriptedTools }>({
    sharedFleet: [
      // oxlint-disable-next-line no-empty-pattern -- vitest reads a fixture's needs from this pattern
      async ({}, use) => {
        await using cleanup = new AsyncDisposableStack();
        await use(await startFleet(options, cleanup));
      },
      { scope: "file" },
    ],
    fleet: async ({ sharedFleet, onTestFailed }, use) => {
      const endCase = sharedFleet.beginCase();
      let logs = "";
      onTestFailed(() => void process.stderr.write(logs));
      await use(sharedFleet);
      logs = await endCase();
    },
    model: ({ fleet }, use) => use(fleet.model),
    tools: ({ fleet }, use) => use(fleet.tools),
  });
}

async function startFleet({ workers = 1, env, ownPostgres }: FleetOptions, cleanup: AsyncDisposableStack) {
  const postgres = ownPostgres ? cleanup.adopt(await throwawayPostgres(), stop) : undefined;
  const databaseUrl = (postgres ?? cleanup.adopt(await createDatabase(), ({ drop }) => drop())).url;
  const valkey = cleanup.adopt(await throwawayValkey(), stop);
  const model = cleanup.adopt(await startScriptedModel(), (server) => server.close());
  const tools = cleanup.adopt(await startScriptedTools(), (server) => server.close());
  await migrateUp(databaseUrl);

  const pool = new Pool({ connectionString: databaseUrl }).on("error", ignore);
  pool.on("connect", (client) => client.on("error", ignore));
  cleanup.defer(() => pool.end());
  const redis = new Redis(valkey.url, { maxRetriesPerRequest: null }).on("error", ignore);
  cleanup.defer(() => redis.disconnect());
  const sql = async (text: string, ...values: unknown[]) => (await pool.query(text, values)).rows;

  const fleetEnv = {
    DATABASE_URL: databaseUrl,
    REDIS_URL: valkey.url,
    DROVER_API_KEY: API_KEY,
    DROVER_PORT: "0",
    DROVER_CONFIG: join(import.meta.dirname, "drover.config.mjs"),
    DROVER_CONCURRENCY: "64",
    // Long enough for a worker on a busy machine to keep its jobs. A test that waits for a lease to end shortens it.
    DROVER_LEASE_SECONDS: "15",
    DROVER_SWEEP_SECONDS: "0.5",
    TEST_MODEL_URL: model.url,
    TEST_TOOLS_URL: tools.url,
    ...env,
  };
  const processes: (DroverProcess & { name: string })[] = [];
  const proxies: { close: () => Promise<void> }[] = [];
  cleanup.defer(() => killAll(processes));

  /** Starts any command of `drover` against this fleet, and does not wait for it. */
  function spawn(args: string[], overrides?: Env): DroverProcess {
    const started = spawnDrover(args, { cwd: ROOT, env: { ...fleetEnv, ...overrides } });
    processes.push({ ...started, name: args.join(" ") });
    return started;
  }

  async function startApi(overrides?: Env) {
    const started = spawn(["api"], overrides);
    const [, url] = await started.untilPrinted(/"url":"([^"]+)","msg":"The API is listening"/);
    return { ...started, ...apiHandle(url) };
  }

  async function startWorker(overrides?: Env) {
    const started = spawn(["worker"], overrides);
    await started.untilPrinted(/The worker is ready/);
    return started;
  }

  async function proxyTo(url: string) {
    const proxy = await startProxy(url);
    proxies.push(proxy);
    return proxy;
  }

  /** Returns the way to clear up after one test case, which gives what the processes have logged. */
  function beginCase(): () => Promise<string> {
    const shared = processes.length;
    return async () => {
      const logs = processes.map(({ name, pid, printed }) => `--- ${name} ${pid}\n${printed().slice(-LOG_TAIL_CHARS)}`);
      await killAll(processes.splice(shared));
      await Promise.all([...proxies.splice(0).map((proxy) => proxy.close()), postgres?.resume(), valkey.resume()]);
      await sql("update runs set status = 'Cancelled', ended_at = now() where ended_at is null");
      if (workers === 0) await Promise.all([redis.flushall(), sql("delete from workers")]);
      tools.reset();
      model.script(() => "ok");
      model.calls.length = 0;
      return logs.join("");
    };
  }

  const [api, ...firstWorkers] = await Promise.all([
    startApi(),
    ...Array.from({ length: workers }, () => startWorker()),
  ]);
  return {
    ...apiHandle(api.url),
    api,
    workers: firstWorkers,
    model,
    tools,
    /** Only with `ownPostgres`. */
    postgres: postgres as Server,
    valkey,
    pool,
    sql,
    redis,
    spawn,
    startApi,
    startWorker,
    proxyToPostgres: () => proxyTo(databaseUrl),
    proxyToRedis: () => proxyTo(valkey.url),
    beginCase,
  };
}

async function killAll(processes: DroverProcess[]): Promise<void> {
  await Promise.all(processes.map(({ kill }) => kill("SIGKILL")));
}

function stop(server: Server): Promise<void> {
  return server.stop();
}

function ignore() {}
