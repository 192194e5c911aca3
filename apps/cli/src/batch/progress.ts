import type { BatchResponse } from "@drover/spec";
import { formatCount, formatDollars, formatDuration, formatPercent, formatRate } from "./figures.ts";

/** Providers count their limits by the minute, so a shorter window would swing with them. */
const WINDOW_MS = 60_000;

/** Turns successive readings of a batch into a line with its recent rate and the time left at that rate. */
export class Progress {
  #readings: { atMs: number; ended: number }[] = [];

  describe(batch: BatchResponse, atMs: number): { text: string; share: number; note: string | undefined } {
    const { total, sample = total, counts, usage } = batch;
    const ended = counts.completed + counts.failed + counts.cancelled;
    // A redrive takes items out of the ended ones.
    this.#readings = this.#readings.filter((past) => atMs - past.atMs <= WINDOW_MS && past.ended <= ended);
    const [oldest] = this.#readings;
    this.#readings.push({ atMs, ended });
    const perSecond = oldest && atMs > oldest.atMs ? ((ended - oldest.ended) * 1000) / (atMs - oldest.atMs) : 0;

    const goal = Math.max(Math.min(sample, total), ended);
    const isMoving = perSecond > 0 && batch.hold_reason === undefined;
    const parts = [
      `${formatPercent(ended / goal)} ${formatCount(ended)}/${formatCount(goal)}${goal < total ? " sampled" : ""}`,
      counts.failed > 0 && `${formatCount(counts.failed)} failed`,
      isMoving && formatRate(perSecond),
      usage.cost_usd === null
        ? `${formatCount(usage.prompt_tokens + usage.completion_tokens)} tokens`
        : formatDollars(usage.cost_usd),
      isMoving && ended < goal && `${formatDuration((goal - ended) / perSecond)} left`,
    ];
    return {
      text: parts.filter(Boolean).join(", "),
      share: ended / goal,
      note: batch.hold_reason ?? batch.waiting_reason,
    };
  }
}
