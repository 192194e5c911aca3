import { setTimeout as sleep } from "node:timers/promises";
import { currentLines, isConnected, type Line, type WaitReason } from "@drover/queue";
import { ERROR_CODES, type BatchResponse, type PauseCause } from "@drover/spec";
import type { Backend } from "../backend/backend.ts";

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

/** Why a batch is not moving, or not at full speed. */
export async function explainBatch(backend: Backend, batch: BatchResponse, capacity: number): Promise<Reasons> {
  const { status, pause_cause: cause, counts, batch_id: id } = batch;
  if (cause) return { hold_reason: PAUSES[cause] };
  if (status !== "Running") return {};
  if (counts.pending + counts.running === 0) return { waiting_reason: "All that is left is waiting for approval." };
  if (capacity === 0) return { waiting_reason: "No worker is running." };

  const { redis, limiter } = backend;
  const lines = isConnected(redis)
    ? await Promise.race([
        limiter.linesOf(id).catch(() => undefined),
        sleep(REDIS_PATIENCE_MS, undefined, { ref: false }),
      ])
    : undefined;
  return lines ? explainLines(currentLines(lines, Date.now())) : { waiting_reason: "Redis cannot be reached." };
}

function explainLines(lines: Line[]): Reasons {
  const [longest] = lines.toSorted(
    (a, b) => Number(b.reason === "outage") - Number(a.reason === "outage") || b.line - a.line,
  );
  if (!longest) return {};
  const { model, reason, code = "ProviderError" } = longest;
  if (reason !== "outage") return { waiting_reason: `The model "${model}" ${LIMITS[reason]}.` };
  const how = code === "RateLimited" ? "It answers nothing but 429" : ERROR_CODES[code];
  return {
    hold_reason: `The model "${model}" is down (${code}). ${how}. The batch goes on by itself when it is back.`,
  };
}
