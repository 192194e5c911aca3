import { pipeline } from "node:stream/promises";
import { EXIT, type ExitCode, hasCode } from "../command-error.ts";
import { escapeControls, print, printJson, tell } from "../terminal.ts";
import type { ResultsOptions } from "./options.ts";
import { checkOut } from "./out-file.ts";
import { batchCommand, describeBatch, nextStep, reportOn } from "./report.ts";
import { inSession } from "./session.ts";

export function status(id: string, json: boolean | undefined): Promise<ExitCode> {
  return inSession("errand", async ({ client, isOwn }) => {
    const report = await reportOn(client, await client.batches.get(id));
    if (json) printJson(report);
    else print(describeBatch(report));
    const isStopped = isOwn && report.status === "Running";
    const advice = isStopped ? `To go on: ${batchCommand("watch", id)}` : nextStep(report, ["--wait"]);
    if (advice !== undefined) tell(advice);
    return EXIT.ok;
  });
}

export function control(action: "pause" | "cancel", id: string, json: boolean | undefined): Promise<ExitCode> {
  return inSession("errand", async ({ client }) => {
    const batch = await client.batches[action](id);
    if (json) printJson(batch);
    else print(`Batch ${batch.batch_id}: ${batch.status}`);
    return EXIT.ok;
  });
}

export async function results(id: string, options: ResultsOptions): Promise<ExitCode> {
  const query = {
    format: options.json ? "jsonl" : options.format,
    status: options.status,
    delimiter: options.delimiter,
  };
  const out = await checkOut({ ...options, ...query });
  return inSession("errand", async ({ client, signal }) => {
    await (out ? out.write(client, id, signal) : printBytes(client.batches.download(id, query, signal)));
    return EXIT.ok;
  });
}

async function printBytes(bytes: AsyncIterable<Uint8Array>): Promise<void> {
  try {
    await pipeline(process.stdout.isTTY ? escaped(bytes) : bytes, process.stdout, { end: false });
  } catch (error) {
    if (!hasCode(error, "EPIPE")) throw error;
  }
}

async function* escaped(bytes: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  for await (const chunk of bytes) yield escapeControls(decoder.decode(chunk, { stream: true }));
}
