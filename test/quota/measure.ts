// How much of a provider's quota real workers use, in real time.
// Run it by hand: node test/quota/measure.ts [KIND] [WINDOW_SECONDS] [CASE...]
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { createClient } from "@drover/client";
import { migrateUp } from "@drover/store";
import { createQuota, type QuotaRules } from "../support/quota.ts";
import { startScriptedModel } from "../support/scripted-model.ts";
import { throwawayPostgres, throwawayValkey } from "../support/servers.ts";
import { agentStep, chain } from "../support/workflows.ts";
import { seededRandom } from "./timeline.ts";

export interface QuotaReading {
  name: string;
  /** The share of the tighter limit that accepted calls took. */
  used: number;
  /** The share of all calls that got a 429. */
  refused: number;
  calls: number;
}

export interface MeasureOptions extends Partial<Pick<QuotaRules, "kind" | "windowMs">> {
  seconds?: number;
  /** All of them by default. Fewer need less of the machine. */
  cases?: string[];
}

/** Calls take 100 tokens on average, so tokens run out first, at 1,000 calls a minute. */
const LIMITS = { rpm: 1200, tpm: 100_000 };
const CASES: Record<string, Partial<QuotaRules>> = {
  configured: { retryAfter: true },
  headers: { headers: "minute", retryAfter: true },
  "retry-after": { retryAfter: true },
  "bare-429": {},
};
const WORKERS = 3;
const LATENCY_MS = 200;
const START_TIMEOUT_MS = 60_000;
const API_KEY = "measure";
const DROVER = join(import.meta.dirname, "../../bin/drover.js");

/** Runs one batch for each case, side by side on one fleet, each on a model with a quota of its own. */
export async function measureQuota(options: MeasureOptions = {}): Promise<QuotaReading[]> {
  const { kind = "sliding", windowMs = 10_000, seconds = 60, cases = Object.keys(CASES) } = options;
  await using cleanup = new AsyncDisposableStack();
  const server = cleanup.adopt(await startScriptedModel(), (model) => model.close());
  const random = seededRandom(1);
  const models = cases.map((name) => ({
    name,
    quota: createQuota({ kind, windowMs, ...LIMITS, ...CASES[name] }),
    firstCall: Promise.withResolvers<void>(),
  }));
  server.script(async ({ model }) => {
    const { quota, firstCall } = models.find(({ name }) => name === model)!;
    firstCall.resolve();
    const usage = { prompt_tokens: 50, completion_tokens: Math.round(100 * random()) };
    const { isAccepted, headers } = quota.take(Date.now(), usage.prompt_tokens + usage.completion_tokens);
    if (!isAccepted) return { status: 429, headers };
    await sleep(LATENCY_MS);
    return {
      headers,
      raw: JSON.stringify({ choices: [{ message: { content: "ok" }, finish_reason: "stop" }], usage }),
    };
  });

  const client = createClient({ url: await startFleet(server.url, cleanup), apiKey: API_KEY });
  const items = Array.from({ length: Math.ceil(LIMITS.rpm * (seconds / 60 + 2)) }, () => ({ input: "Hello" }));
  const readings = models.map(async ({ name, quota, firstCall }) => {
    await client.batches.submit({ ...chain(agentStep("ask", {}, { model: `mock/${name}` })), items });
    await Promise.race([firstCall.promise, sleep(START_TIMEOUT_MS, undefined, { ref: false })]);
    await sleep(seconds * 1000);
    const { accepted, refused, tokens } = quota.tally;
    const used = Math.max(accepted / LIMITS.rpm, tokens / LIMITS.tpm) / (seconds / 60);
    return { name, used, refused: refused / (accepted + refused), calls: accepted + refused };
  });
  return await Promise.all(readings);
}

/** Gives the API's URL. Every setting but the servers and the config is at its default. */
async function startFleet(baseUrl: string, cleanup: AsyncDisposableStack): Promise<string> {
  const postgres = cleanup.adopt(await throwawayPostgres(), (server) => server.stop());
  const valkey = cleanup.adopt(await throwawayValkey(), (server) => server.stop());
  const cwd = cleanup.adopt(await mkdtemp(join(tmpdir(), "drover-quota-")), (dir) => rm(dir, { recursive: true }));
  const config = { providers: { mock: { baseUrl, models: { configured: LIMITS } } } };
  const configPath = join(cwd, "drover.config.mjs");
  await writeFile(configPath, `export default ${JSON.stringify(config)};`);
  await migrateUp(postgres.url);
  const env = {
    DATABASE_URL: postgres.url,
    REDIS_URL: valkey.url,
    DROVER_CONFIG: configPath,
    DROVER_API_KEY: API_KEY,
    DROVER_PORT: "0",
  };

  async function start(command: string, readyMessage: string) {
    const child = spawn(process.execPath, [DROVER, command], { cwd, env, stdio: ["ignore", "pipe", "inherit"] });
    const closed = once(child, "close");
    cleanup.defer(async () => {
      child.kill("SIGKILL");
      await closed;
    });
    for await (const line of createInterface({ input: child.stdout, signal: AbortSignal.timeout(START_TIMEOUT_MS) })) {
      if (!line.includes(readyMessage)) continue;
      setImmediate(() => child.stdout.resume());
      return JSON.parse(line);
    }
    throw new Error(`"drover ${command}" did not start. Run "npm run build" first.`);
  }

  const workers = Array.from({ length: WORKERS }, () => start("worker", "The worker is ready"));
  const [api] = await Promise.all([start("api", "The API is listening"), ...workers]);
  return api.url;
}

if (import.meta.main) {
  const [kindText = "sliding", windowText = "10", ...cases] = process.argv.slice(2);
  const kind = (["fixed", "sliding", "bucket"] as const).find((known) => known === kindText);
  const windowMs = Number(windowText) * 1000;
  if (!kind || !(windowMs > 0)) throw new Error("Expected fixed, sliding or bucket, and then a window in seconds.");
  if (!cases.every((name) => name in CASES)) throw new Error(`The cases are ${Object.keys(CASES).join(", ")}.`);
  const readings = await measureQuota({ kind, windowMs, cases: cases.length > 0 ? cases : undefined });
  const percent = (share: number) => `${(100 * share).toFixed(1)}%`.padStart(6);
  for (const { name, used, refused, calls } of readings) {
    process.stdout.write(`${name.padEnd(12)} ${percent(used)} used ${percent(refused)} refused of ${calls} calls\n`);
  }
}
