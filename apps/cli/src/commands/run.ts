import { Console } from "node:console";
import { type Client, type Connection, createClient } from "@drover/client";
import { readInputLimits, readLocalSettings } from "@drover/engine/settings";
import { EXIT, type ExitCode } from "../command-error.ts";
import { findApi } from "../connect.ts";
import { type Draft, send } from "../documents/draft.ts";
import { readRunDraft, type RunSources } from "../documents/run-draft.ts";
import { DataFolder } from "../local/data-folder.ts";
import { stopSignal } from "../process/stop-signal.ts";
import { showRun, waitForRun } from "../show-run.ts";
import { tell } from "../terminal.ts";

export type RunOptions = RunSources & { json?: boolean };

export async function run(target: string, options: RunOptions): Promise<ExitCode> {
  const draft = await readRunDraft(target, options, readInputLimits(process.env));
  const found = await findApi();
  const signal = stopSignal();
  const runAt = (connection: Connection) => runToEnd(createClient(connection), draft, signal, options.json);
  try {
    return await (found === undefined ? withLocalStack(signal, runAt) : runAt(found));
  } catch (error) {
    if (signal.aborted) return EXIT.interrupted;
    throw error;
  }
}

async function withLocalStack(signal: AbortSignal, use: (connection: Connection) => Promise<ExitCode>) {
  // Nobody else calls this API, so it takes no port that somebody else may want.
  const settings = { ...readLocalSettings(process.env), host: "127.0.0.1", port: 0, workerPort: undefined };
  if (settings.databaseUrl !== undefined) tell("No API was found, so this command migrates and uses DATABASE_URL.");
  // Tools run in this process, and what they log is not the run's output.
  globalThis.console = new Console(process.stderr);
  const { startLocalStack } = await import("../local/local-stack.ts");
  const stack = await startLocalStack(settings, new DataFolder(settings.dataDir), signal);
  if (stack.kind === "dev_is_running") return use(stack.connection);
  try {
    const exitCode = await use(stack.connection);
    if (exitCode === EXIT.paused) tell("The run is saved. Start `drover dev` before you answer it.");
    return exitCode;
  } finally {
    await stack.stop();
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
