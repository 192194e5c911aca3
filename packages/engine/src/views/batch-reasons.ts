import { setTimeout as sleep } from "node:timers/promises";
import { isConnected, type Line, type WaitReason } from "@drover/queue";
import { ERROR_CODES, type BatchResponse, type PauseCause } from "@drover/spec";
import type { Backend } from "../backend/backend.ts";
import { readLines, type BatchLines } from "../metering/batch-lines.ts";

/** The counts come from Postgres, and must not wait long for a Redis that has gone silent. */
const REDIS_PATIENCE_MS = 250;

const PAUSES: Record<PauseCause, string> = {
  request: "It was paused on request.",
  budget: "Its budget has no room for the most that its next call can cost. Resume it with a larger budget.",
  sample: "Its sample has ended. See the forecast, then resume or cancel it.",
  failures: "Nearly all of its recent items failed. See its failures, then resume or cancel it.",
};

const LIMITS: Record<Exclude<WaitReason, "outage">, string> = {
  requests: "is at its limit of requests per minute",
  tokens: "is at its limit of tokens per minute",
  concurrency: "is at its limit of concurrent calls",
  pace: "is being called at the pace that it has been seen to accept",
  pause: "has asked for a pause",
};

type Reasons = Pick<BatchResponse, "hold_reason" | "waiting_reason">;

export interface Circumstances {
  planHash: string;
  capacity: number;
  /** Its runs that are parked for a long back-off. */
  retrying: number;
}

/** Why a batch is not moving, or not at full speed. */
export async function explainBatch(backend: Backend, batch: BatchResponse, around: Circumstances): Promise<Reasons> {
  const { status, pause_cause: cause, total, sample = total, counts, batch_id: id } = batch;
  if (cause) return { hold_reason: PAUSES[cause] };
  if (status !== "Running") return {};
  const hasMoreToStart = total - counts.pending < Math.min(sample, total);
  if (counts.interrupted > 0 && counts.running === 0 && !hasMoreToStart) {
    return { waiting_reason: "Its unfinished runs are waiting for approval." };
  }
  if (around.capacity === 0) return { waiting_reason: "No worker is running." };

  const plan = await backend.planOf(around.planHash);
  const lines = isConnected(backend.redis)
    ? await Promise.race([
        readLines(backend, id, plan).catch(() => undefined),
        sleep(REDIS_PATIENCE_MS, undefined, { ref: false }),
      ])
    : undefined;
  if (!lines) return { waiting_reason: "Redis cannot be reached." };
  const isBackingOff = around.retrying > 0 && around.retrying === counts.running;
  return explainLines(lines) ?? (isBackingOff ? { waiting_reason: "Its runs are waiting to try a step again." } : {});
}

function explainLines({ holding, bypassed }: BatchLines): Reasons | undefined {
  const [worst] = holding.toSorted(
    (a, b) => Number(b.reason === "outage") - Number(a.reason === "outage") || b.line - a.line,
  );
  if (!worst)
    return bypassed[0] && { waiting_reason: `${describeOutage(bypassed[0])} Its steps take their fallbacks.` };
  return worst.reason === "outage"
    ? { hold_reason: `${describeOutage(worst)} The batch goes on by itself when it is back.` }
    : { waiting_reason: `The model "${worst.model}" ${LIMITS[worst.reason]}.` };
}

function describeOutage({ model, code = "ProviderError" }: Line): string {
  const how = code === "RateLimited" ? "It answers nothing but 429" : ERROR_CODES[code];
  return `The model "${model}" is down (${code}). ${how}.`;
}
