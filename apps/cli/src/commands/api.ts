import { startApi } from "@drover/api";
import { readApiSettings } from "@drover/engine/settings";
import type { ExitCode } from "../command-error.ts";
import { serve } from "../process/serve.ts";
import { explainTakenPort } from "../process/service.ts";

export function api(): Promise<ExitCode> {
  const settings = readApiSettings(process.env);
  return serve(settings, (options) => explainTakenPort("DROVER_PORT", settings.port, startApi(options)));
}
