/** A garbled header must not park a run for years. */
const MAX_WAIT_MS = 24 * 60 * 60 * 1000;

/** `retryDelay` is how Gemini asks, in its error's body: "20s". */
export function readRetryAfterMs(headers: Headers, retryDelay: string | undefined, nowMs: number): number | undefined {
  const retryAfter = headers.get("retry-after") ?? "";
  const waitMs = [
    decimal(headers.get("retry-after-ms") ?? ""),
    decimal(retryAfter) * 1000,
    // Date.parse alone would take "-5" for a date.
    retryAfter.endsWith("GMT") ? Date.parse(retryAfter) - nowMs : NaN,
    decimal(retryDelay?.replace(/s$/, "") ?? "") * 1000,
  ].find((candidate) => !Number.isNaN(candidate));
  return waitMs === undefined ? undefined : Math.min(Math.max(Math.ceil(waitMs), 0), MAX_WAIT_MS);
}

function decimal(text: string): number {
  return /^\d+(\.\d+)?$/.test(text) ? Number(text) : NaN;
}
