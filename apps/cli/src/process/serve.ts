import { createLogger, type EngineOptions, loadConfig, type Settings } from "@drover/engine";
import { EXIT, type ExitCode } from "../command-error.ts";
import { type Service, stopServices, surviveStrayRejections } from "./service.ts";
import { stopSignal, unlessAborted, untilAborted } from "./stop-signal.ts";
import { keepHeapTight } from "./tight-heap.ts";

/** The life of a production process: start, serve until signalled, drain. */
export async function serve(
  settings: Settings,
  start: (options: EngineOptions) => Promise<Service>,
): Promise<ExitCode> {
  keepHeapTight();
  const log = createLogger(settings.logLevel);
  surviveStrayRejections(log);
  const config = await loadConfig(settings.configPath);
  const signal = stopSignal();

  let service: Service;
  try {
    service = await unlessAborted(signal, () =>
      start({ settings, config, env: process.env, stubByDefault: false, log }),
    );
  } catch (error) {
    if (signal.aborted) return EXIT.ok;
    throw error;
  }

  await untilAborted(signal);
  log.info({ graceMs: settings.shutdownGraceMs }, "Stopping");
  await stopServices([service], settings.shutdownGraceMs, log);
  log.info("Stopped");
  return EXIT.ok;
}
