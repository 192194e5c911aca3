import { readInputLimits } from "@drover/engine/settings";
import { EXIT, type ExitCode } from "../command-error.ts";
import { connect } from "../connect.ts";
import { readJsonOption } from "../documents/document.ts";
import { printReceipt, showRun, waitForRun } from "../show-run.ts";

export interface ApproveOptions {
  reject?: boolean;
  data?: string;
  interrupt?: string;
  wait?: boolean;
  json?: boolean;
}

export async function approve(runId: string, key: string, options: ApproveOptions): Promise<ExitCode> {
  const { limits } = readInputLimits(process.env);
  const data = options.data === undefined ? undefined : readJsonOption("--data", options.data, limits).value;
  const client = await connect();
  const receipt = await client.runs.approve(runId, key, {
    approved: !options.reject,
    data,
    interrupt_id: options.interrupt,
  });
  if (options.wait) return showRun(await waitForRun(client, runId), options.json);
  printReceipt(receipt, options.json);
  return EXIT.ok;
}
