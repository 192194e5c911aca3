import { z } from "zod";
import { type Call, type Connection, fetchOnce, parseAnswer, readText } from "./transport.ts";

const health = z.object({ status: z.literal("ok"), version: z.string() });
const readiness = z.object({
  status: z.enum(["ready", "degraded"]),
  version: z.string(),
  reason: z.string().optional(),
});

/** Probes report the present, so they are never retried, and a degraded API's 503 is an answer, not an error. */
export function probeRoutes(connection: Connection) {
  async function probe<Body>(route: string, schema: z.ZodType<Body>, signal: AbortSignal | undefined) {
    const call: Call = { method: "GET", path: [route], signal };
    const response = await fetchOnce({ url: connection.url }, call);
    return parseAnswer(connection, await readText(connection, call, response), schema);
  }

  return {
    health: (signal?: AbortSignal) => probe("health", health, signal),
    ready: (signal?: AbortSignal) => probe("ready", readiness, signal),
  };
}
