import type { Line } from "./limiter.ts";

/** How far ahead a throttled lane's line is kept filled. Admission comes round at least once a second. */
const LOOKAHEAD_MS = 3000;
/** A line that ran out longer ago than this no longer says anything. */
const STALE_MS = 5000;

export function currentLines(lines: readonly Line[], now: number): Line[] {
  return lines.filter(({ line }) => line > now - STALE_MS);
}

/** How many more runs a lane with these lines can use. In an outage one is enough, to see it end. */
export function lineAllowance(lines: readonly Line[], running: number, now: number): number {
  const allowances = lines.map(({ line, spacing, reason }) => {
    if (reason === "outage") return running === 0 ? 1 : 0;
    return Math.max(0, Math.ceil((now + LOOKAHEAD_MS - Math.max(line, now)) / Math.max(spacing, 0.01)));
  });
  return Math.min(...allowances);
}
