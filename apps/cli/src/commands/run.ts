import { type Client, createClient } from "@drover/client";
import { readInputLimits } from "@drover/engine/settings";
import { EXIT, type ExitCode } from "../command-error.ts";
import { type Draft, send } from "../documents/draft.ts";
import { readRunDraft, type RunSources } from "../documents/run-draft.ts";
import { withApi } from "../local/with-api.ts";
import { stopSignal } from "../process/stop-signal.ts";
import { showRun, waitForRun } from "../show-run.ts";
import { tell } from "../terminal.ts";

export type RunOptions = RunSources & { json?: boolean };

export async function run(target: string, options: RunOptions): Promise<ExitCode> {
  const draft = await readRunDraft(target, options, readInputLimits(process.env));
  const signal = stopSignal();
  try {
    return await withApi("run", signal, async (connection, isOwn) => {
      const exitCode = await runToEnd(createClient(connection), draft, signal, options.json);
      if (isOwn && exitCode === EXIT.paused) tell("The run is saved. Start `drover dev` before you answer it.");
      return exitCode;
    });
  } catch (error) {
    if (signal.aborted) return EXIT.interrupted;
    throw error;
  }
}

async function runToEnd(client: Client, draft: Draft, signal: AbortSignal, json: boolean | undefined) {
  signal.throwIfAborted();
  // The submission is never aborted: it might be stored all the same, and then there would be no id to cancel.
  const { run_id: runId } = await send(draft, (body) => client.runs.submit(body));
  tell(`Run ${runId}`);
  try {
    return showRun(await waitForRun(client, runId, signal), json);
  } catch (error) {
    const cancelled = signal.aborted && (await client.runs.cancel(runId).catch(() => undefined));
    tell(cancelled ? `Cancelled run ${runId}.` : `The run was not cancelled. Follow it with: drover trace ${runId}`);
    throw error;
  }
}
