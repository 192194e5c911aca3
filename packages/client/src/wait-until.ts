import type { DroverError } from "@drover/spec";
import { pause } from "./pause.ts";
import { isUnavailable } from "./transport.ts";

export interface WaitOptions {
  signal?: AbortSignal;
  /** How long the API may be unavailable without a break before the wait fails. Two minutes by default. */
  maxOutageMs?: number;
  /** Called once at the start of each outage. */
  onOutage?: (error: DroverError) => void;
}

/** Shorter than the idle timeout of common proxies. */
const HOLD_SECONDS = 25;
const REPOLL_DELAY_MS = 100;

/** Long-polls until `isDone`. The work is durable, so an API that restarts meanwhile only delays the answer. */
export async function waitUntil<State>(
  poll: (waitSeconds: number) => Promise<State>,
  isDone: (state: State) => boolean,
  { signal, maxOutageMs = 120_000, onOutage }: WaitOptions,
  holdSeconds = HOLD_SECONDS,
): Promise<State> {
  let outageStartMs: number | undefined;
  for (;;) {
    try {
      const state = await poll(holdSeconds);
      if (isDone(state)) return state;
      outageStartMs = undefined;
    } catch (error) {
      if (!isUnavailable(error)) throw error;
      if (outageStartMs === undefined) onOutage?.(error);
      outageStartMs ??= performance.now();
      if (performance.now() - outageStartMs >= maxOutageMs) throw error;
    }
    // A draining API answers held requests at once; without a pause this loop would spin.
    await pause(REPOLL_DELAY_MS, signal);
  }
}
