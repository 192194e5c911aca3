import { startExecutor, type EngineOptions } from "@drover/engine";
import { serveProbes } from "./probe-server.ts";

export interface RunningWorker {
  /** Drains within the grace period. */
  stop: () => Promise<void>;
}

export async function startWorker(options: EngineOptions): Promise<RunningWorker> {
  const { host, workerPort, concurrency } = options.settings;
  const executor = await startExecutor(options);
  try {
    const probes = workerPort === undefined ? undefined : await serveProbes(host, workerPort, executor);
    options.log.info({ concurrency, address: probes?.address() }, "The worker is ready");
    return { stop: () => executor.stop().finally(() => probes?.close()) };
  } catch (error) {
    await executor.stop();
    throw error;
  }
}
