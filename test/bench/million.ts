// One large batch from a CSV file to a CSV file, through `drover batch run`: `node test/bench/million.ts [ROWS]`.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createReadStream, createWriteStream } from "node:fs";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { BIN, deploy } from "./drover/deploy.ts";
import { output } from "./step.js";
import { peakRssMb } from "./usage.ts";
import { WORKLOADS } from "./workloads.ts";

const rows = Number(process.argv[2] ?? 1_000_000);
const LIMIT_MS = 3_600_000;
const POLL_MS = 100;
const step = { id: "answer", type: "tool", tool: "step", args: { name: "answer", input: "{{ input }}", holdMs: 0 } };
const workflow = { name: "million", steps: [step] };

const idOf = (row: number) => String(row).padStart(8, "0");
const ticketOf = (row: number) => `Ticket ${row}: my order has not arrived and I would like to know where it is`;
const seconds = (ms: number) => `${(ms / 1000).toFixed(1)} s`;

function* csv() {
  yield "id,input,customer\n";
  for (let row = 0; row < rows; row++) yield `${idOf(row)},${ticketOf(row)},Customer ${row % 5000}\n`;
}

function spread(times: number[]): string {
  const sorted = times.toSorted((a, b) => a - b);
  const at = (share: number) => sorted[Math.ceil(share * sorted.length) - 1]!.toFixed(0);
  return `p50 ${at(0.5)} ms, p99 ${at(0.99)} ms, max ${at(1)} ms of ${sorted.length}`;
}

const ending = new AbortController();
process.on("SIGINT", () => ending.abort());
const signal = AbortSignal.any([ending.signal, AbortSignal.timeout(LIMIT_MS)]);
await using stops = new AsyncDisposableStack();
const folder = stops.adopt(await mkdtemp(join(tmpdir(), "drover-million-")), (dir) => rm(dir, { recursive: true }));
await pipeline(csv(), createWriteStream(join(folder, "items.csv")));
await writeFile(join(folder, "workflow.json"), JSON.stringify(workflow));

const trial = { contender: "drover", workload: "linear5", round: 1, seconds: 0, profileDir: undefined } as const;
const site = { trial, workload: WORKLOADS.linear5, folder, stops, signal, fail: (why: unknown) => ending.abort(why) };
const { send, pids, env } = await deploy(site, undefined);

async function timed(method: string, path: string, times: number[], body?: unknown) {
  const start = performance.now();
  const reply = JSON.parse(await send(method, path, body));
  times.push(performance.now() - start);
  return reply;
}

// The large batch has no id until it is accepted, so a small one is asked about during the upload.
const small = await timed("POST", "/v1/batches", [], { workflow, items: [{ input: "first" }] });
await send("GET", `/v1/batches/${small.batch_id}?wait=60`);

const startedAt = performance.now();
const args = [BIN, "batch", "run", "workflow.json", "items.csv", "--out", "results.csv"];
const cli = spawn(process.execPath, args, { cwd: folder, env, signal, stdio: ["ignore", "ignore", "pipe"] });
const exited = once(cli, "close");
let said = "";
cli.stderr.on("data", (text) => (said += text));

let cliMb = 0;
async function tick(): Promise<boolean> {
  await sleep(POLL_MS, undefined, { signal });
  if (cli.exitCode !== null) return false;
  cliMb = await Promise.try(() => peakRssMb(cli.pid!)).catch(() => cliMb);
  return true;
}

const times = { upload: [] as number[], running: [] as number[], export: [] as number[], single: [] as number[] };
const batchId = () => /[0-9a-f-]{36}/.exec(said)?.[0];
while (!batchId() && (await tick())) await timed("GET", `/v1/batches/${small.batch_id}`, times.upload);
assert.ok(batchId(), said);
const acceptedAt = performance.now();

const tenthsAt = [acceptedAt];
while (tenthsAt.length <= 10) {
  await tick();
  const { counts, status } = await timed("GET", `/v1/batches/${batchId()}`, times.running);
  assert.ok(counts.failed === 0 && status !== "Paused", said);
  if (counts.completed < (tenthsAt.length * rows) / 10) continue;
  tenthsAt.push(performance.now());
  if (status === "Running") await timed("POST", "/v1/runs?wait=60", times.single, { workflow, input: "single" });
}
while (await tick()) await timed("GET", `/v1/batches/${batchId()}`, times.export);
const exportMs = performance.now() - tenthsAt[10]!;
assert.deepEqual(await exited, [0, null], said);

let row = -1;
for await (const line of createInterface({ input: createReadStream(join(folder, "results.csv")) })) {
  if (row >= 0) assert.ok(line.startsWith(`${idOf(row)},`) && line.includes(output("answer", ticketOf(row))), line);
  row++;
}
assert.equal(row, rows);

const rates = tenthsAt.slice(1).map((time, tenth) => Math.round((100 * rows) / (time - tenthsAt[tenth]!)));
console.log(
  `Accepted ${rows} rows in ${seconds(acceptedAt - startedAt)}: ${Math.round((1000 * rows) / (acceptedAt - startedAt))} rows/s`,
);
console.log(`Ran in ${seconds(tenthsAt[10]! - acceptedAt)}; runs/s in each tenth: ${rates.join(", ")}`);
console.log(`Exported in ${seconds(exportMs)}; every result is right and in order`);
for (const phase of ["upload", "running", "export"] as const)
  console.log(`Status during ${phase}: ${spread(times[phase])}`);
console.log(`A single run behind the batch, request to answer: ${spread(times.single)}`);
const peaks = (["api", "worker", "valkey"] as const).map((role) => `${role} ${peakRssMb(pids[role]).toFixed(0)}`);
console.log(`Peak RSS in MB: cli ${cliMb.toFixed(0)}, ${peaks.join(", ")}`);
ending.abort();
