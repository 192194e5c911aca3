import { isConnected } from "@drover/queue";
import type { ProbeResponse } from "@drover/spec";
import { isUnavailable, pendingMigrations } from "@drover/store";
import manifest from "../../../package.json" with { type: "json" };
import type { Backend } from "./backend/backend.ts";

export const VERSION = manifest.version;

export type NotReady = "postgres_unavailable" | "migrations_pending" | "migration_check_failed" | "redis_unavailable";

/** Why runs cannot be accepted, if they cannot. That takes Postgres alone. */
export async function whyCannotAccept({ db }: Backend): Promise<NotReady | undefined> {
  try {
    return (await pendingMigrations(db)).length > 0 ? "migrations_pending" : undefined;
  } catch (error) {
    return isUnavailable(error) ? "postgres_unavailable" : "migration_check_failed";
  }
}

export async function whyCannotExecute(backend: Backend): Promise<NotReady | undefined> {
  return isConnected(backend.redis) ? whyCannotAccept(backend) : "redis_unavailable";
}

export function healthOf(): ProbeResponse {
  return { status: "ok", version: VERSION };
}

export function readinessOf(reason: NotReady | undefined): ProbeResponse {
  return { status: reason ? "degraded" : "ready", version: VERSION, reason };
}
