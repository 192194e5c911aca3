import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "@drover/engine";
import { CommandError, EXIT, hasCode } from "../command-error.ts";

export interface Service {
  stop: () => Promise<void>;
}

/** A service drains for the grace period, and then needs a moment to hand its work back and disconnect. */
const STOP_MARGIN_MS = 5000;

/** Gives up on a stop that hangs: what was in flight is recovered as it is after a crash. */
export async function stopServices(services: readonly Service[], graceMs: number, log: Logger): Promise<void> {
  const stopping = Promise.allSettled(services.map((service) => service.stop()));
  const outcomes = await Promise.race([stopping, sleep(graceMs + STOP_MARGIN_MS)]);
  if (outcomes === undefined) log.warn("Gave up waiting for a clean stop");
  for (const outcome of outcomes ?? []) {
    if (outcome.status === "rejected") log.warn({ err: outcome.reason }, "Could not stop cleanly");
  }
}

/** One tool's forgotten promise must not take down every other step in flight. Its message may hold a run's data. */
export function surviveStrayRejections(log: Logger): void {
  process.on("unhandledRejection", (reason) => {
    log.error({ type: reason instanceof Error ? reason.name : typeof reason }, "A rejected promise was not handled");
  });
}

export async function explainTakenPort<Started>(variable: string, port: number | undefined, start: Promise<Started>) {
  try {
    return await start;
  } catch (cause) {
    if (!hasCode(cause, "EADDRINUSE")) throw cause;
    const message = `Port ${port} is in use. Stop the program that listens there, or set ${variable} to another port.`;
    throw new CommandError(EXIT.failed, message, { cause });
  }
}
