import { EXIT, type ExitCode } from "../command-error.ts";
import { connect } from "../connect.ts";
import { printReceipt, showRun, waitForRun } from "../show-run.ts";

export async function redrive(runId: string, { wait, json }: { wait?: boolean; json?: boolean }): Promise<ExitCode> {
  const client = await connect();
  const receipt = await client.runs.redrive(runId);
  if (wait) return showRun(await waitForRun(client, runId), json);
  printReceipt(receipt, json);
  return EXIT.ok;
}
