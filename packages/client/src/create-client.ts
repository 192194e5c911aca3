import { batchRoutes } from "./batches.ts";
import { probeRoutes } from "./probes.ts";
import { runRoutes } from "./runs.ts";
import type { Connection } from "./transport.ts";
import { workflowRoutes } from "./workflows.ts";

export type Client = ReturnType<typeof createClient>;

/** Every method rejects with a `DroverError` that carries the server's code, or `Unavailable` when nothing answered. */
export function createClient(connection: Connection) {
  return {
    runs: runRoutes(connection),
    batches: batchRoutes(connection),
    workflows: workflowRoutes(connection),
    ...probeRoutes(connection),
  };
}
