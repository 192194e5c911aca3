import { readSettings } from "@drover/engine/settings";
import { startWorker } from "@drover/worker";
import type { ExitCode } from "../command-error.ts";
import { serve } from "../process/serve.ts";
import { explainTakenPort } from "../process/service.ts";

export function worker(): Promise<ExitCode> {
  const settings = readSettings(process.env);
  return serve(settings, (options) =>
    explainTakenPort("DROVER_WORKER_PORT", settings.workerPort, startWorker(options)),
  );
}
