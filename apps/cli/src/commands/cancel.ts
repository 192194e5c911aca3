import { EXIT, type ExitCode } from "../command-error.ts";
import { connect } from "../connect.ts";
import { printReceipt } from "../show-run.ts";

export async function cancel(runId: string, { json }: { json?: boolean }): Promise<ExitCode> {
  const client = await connect();
  printReceipt(await client.runs.cancel(runId), json);
  return EXIT.ok;
}
