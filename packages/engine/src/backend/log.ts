import { pino, type Logger } from "pino";
import type { LogLevel } from "../settings/index.ts";

export type { Logger };

const REPEAT_MS = 10_000;

export function createLogger(level: LogLevel, destinationFd = 1): Logger {
  // Only these fields of an error are logged. Postgres and Redis attach the data that they were sent to the others.
  const err = (error: unknown) => (error instanceof Error ? { type: error.name, stack: error.stack } : typeof error);
  return pino({ level, serializers: { err } }, pino.destination({ fd: destinationFd, sync: true }));
}

/** An outage fails everything at once and over and over. This warns of it now and then. */
export function warnSparingly(log: Logger, message: string): (error: NodeJS.ErrnoException) => void {
  let quietUntil = 0;
  return (error) => {
    if (Date.now() < quietUntil) return;
    quietUntil = Date.now() + REPEAT_MS;
    log.warn({ cause: error.message || error.code }, message);
  };
}
