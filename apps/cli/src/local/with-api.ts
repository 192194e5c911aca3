import { Console } from "node:console";
import type { Connection } from "@drover/client";
import { readLocalSettings } from "@drover/engine/settings";
import { findApi } from "../connect.ts";
import { tell } from "../terminal.ts";
import { DataFolder } from "./data-folder.ts";

/**
 * What a command wants of a stack that it has to start. A `batch` may last for hours, so it lets an `errand`, such as
 * a pause, call its API. An errand's own stack has no worker: asking for a status must not spend money.
 */
type Purpose = "run" | "batch" | "errand";

/** Calls `use` with the API that is there, or else with one of its own, which stops afterwards. */
export async function withApi<Result>(
  purpose: Purpose,
  signal: AbortSignal,
  use: (connection: Connection, isOwn: boolean) => Promise<Result>,
): Promise<Result> {
  const found = await findApi();
  if (found !== undefined) return use(found, false);

  // It takes no port that somebody else may want.
  const settings = { ...readLocalSettings(process.env), host: "127.0.0.1", port: 0, workerPort: undefined };
  const folder = new DataFolder(settings.dataDir);
  const ofBatch = purpose === "errand" ? await folder.find("batch") : undefined;
  if (ofBatch !== undefined) return use(ofBatch, false);

  if (settings.databaseUrl !== undefined) tell("No API was found, so this command migrates and uses DATABASE_URL.");
  // Tools run in this process, and what they log is not the command's output.
  globalThis.console = new Console(process.stderr);
  const { startLocalStack } = await import("./local-stack.ts");
  const stack = await startLocalStack(settings, folder, signal, { withWorker: purpose !== "errand" });
  if (stack.kind === "dev_is_running") return use(stack.connection, false);
  try {
    if (purpose === "batch") await folder.announce("batch", stack.connection);
    return await use(stack.connection, true);
  } finally {
    await stack.stop();
  }
}
