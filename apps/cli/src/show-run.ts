import type { Client } from "@drover/client";
import type { Interrupt, RunReceipt, RunResponse } from "@drover/spec";
import { EXIT, type ExitCode } from "./command-error.ts";
import { print, printJson, printOutput, shellQuote, tell } from "./terminal.ts";

export function waitForRun(client: Client, runId: string, signal?: AbortSignal): Promise<RunResponse> {
  return client.runs.wait(runId, { signal, onOutage: ({ message }) => tell(`${message} Still waiting.`) });
}

export function printReceipt(receipt: RunReceipt, json: boolean | undefined): void {
  if (json) printJson(receipt);
  else print(`Run ${receipt.run_id}: ${receipt.status}`);
}

/** Only the output, or the run as JSON, goes to stdout. */
export function showRun(run: RunResponse, json: boolean | undefined): ExitCode {
  if (json) printJson(run);
  else if (run.result !== undefined) printOutput(run.result.output);
  if (run.simulated) tell("This run was simulated: the stub model or a test stub stood in for a real model.");
  if (run.status === "Completed") return EXIT.ok;

  if (run.status === "Interrupted") {
    const interrupts = run.interrupts ?? [];
    for (const interrupt of interrupts) tell(describeInterrupt(run.run_id, interrupt, interrupts.length > 1));
    return EXIT.paused;
  }
  const cause = run.error === undefined ? "" : ` ${run.error.code}: ${run.error.message}`;
  tell(`Run ${run.run_id} ended as ${run.status}.${cause}`);
  return EXIT.failed;
}

function describeInterrupt(runId: string, interrupt: Interrupt, isOneOfSeveral: boolean): string {
  const { id, approval_key, step_id, expires_at, output, args } = interrupt;
  const words = ["drover", "approve", runId, approval_key, ...(isOneOfSeveral ? ["--interrupt", id] : [])];
  return [
    `Step ${JSON.stringify(step_id)} waits for approval until ${expires_at}.`,
    ...(args === undefined ? [] : [`  Its arguments: ${JSON.stringify(args)}`]),
    ...(output === undefined ? [] : [`  Its output: ${JSON.stringify(output)}`]),
    `  To approve: ${words.map(shellQuote).join(" ")}`,
  ].join("\n");
}
