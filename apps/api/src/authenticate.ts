import { hash, timingSafeEqual } from "node:crypto";
import { DroverError } from "@drover/spec";
import type { FastifyRequest, onRequestHookHandler } from "fastify";

/** Stands for the admin key whatever its value, so that rotating it keeps its lane and its idempotency keys. */
export const ADMIN_KEY_ID = "00000000-0000-0000-0000-000000000000";

const ARCFLOW_HEADER = "x-arcflow-api-key";

export const SECURITY_SCHEMES = {
  bearer: { type: "http", scheme: "bearer" },
  arcflow: { type: "apiKey", in: "header", name: "X-ArcFlow-Api-Key" },
} as const;

/** Runs before the body is read. */
export function authenticate(apiKey: string): onRequestHookHandler {
  // Digests are of equal length, so the comparison gives away nothing, not even the key's length.
  const expected = hash("sha256", apiKey, "buffer");
  return ({ headers }, _reply, done) => {
    const presented = headers[ARCFLOW_HEADER] ?? /^Bearer +(.+)$/i.exec(headers.authorization ?? "")?.[1];
    if (typeof presented === "string" && timingSafeEqual(hash("sha256", presented, "buffer"), expected)) return done();
    const cause = presented === undefined ? "No API key was sent" : "The API key is wrong";
    return done(new DroverError("authentication_failed", `${cause}. Send "Authorization: Bearer <DROVER_API_KEY>".`));
  };
}

/** ArcFlow's SDKs use this header, and never poll. */
export function isFromArcFlowClient(request: FastifyRequest): boolean {
  return request.headers[ARCFLOW_HEADER] !== undefined;
}
