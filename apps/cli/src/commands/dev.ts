import { createClient } from "@drover/client";
import { readLocalSettings } from "@drover/engine/settings";
import { CommandError, EXIT, type ExitCode } from "../command-error.ts";
import { describeDev } from "../local/banner.ts";
import { DataFolder } from "../local/data-folder.ts";
import { runExample } from "../local/example.ts";
import { startLocalStack } from "../local/local-stack.ts";
import { stopSignal, untilAborted } from "../process/stop-signal.ts";
import { print } from "../terminal.ts";

export async function dev({ example }: { example?: boolean }): Promise<ExitCode> {
  const settings = readLocalSettings(process.env);
  const folder = new DataFolder(settings.dataDir);
  const signal = stopSignal();
  try {
    const stack = await startLocalStack(settings, folder, signal);
    if (stack.kind === "dev_is_running") {
      const fix = "Use it, stop it, or set DROVER_DATA_DIR and DROVER_PORT to start another.";
      throw new CommandError(EXIT.failed, `\`drover dev\` is already running at ${stack.connection.url}. ${fix}`);
    }
    try {
      await folder.announce("dev", stack.connection);
      if (example) print(`${await runExample(createClient(stack.connection), signal)}\n`);
      print(describeDev(stack.connection.url, settings, stack.config, folder));
      await untilAborted(signal);
      print("\nStopping. Press Ctrl-C again to stop without waiting for steps in flight.");
    } finally {
      await stack.stop();
    }
  } catch (error) {
    if (!signal.aborted) throw error;
  }
  return EXIT.ok;
}
