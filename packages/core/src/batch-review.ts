import type { Lane } from "./admission.ts";

/** The counts at which a batch's failures were last judged. */
export interface FailureWatch {
  ended: number;
  failed: number;
  /** Its owner resumed it in spite of them. That holds until it has done well for a stretch. */
  tolerated?: boolean;
}

export interface BatchStanding {
  status: "Running" | "Paused" | "Cancelled";
  total: number;
  completed: number;
  failed: number;
  priority: number;
  maxRunning: number | null;
  sample: number | null;
  watch: FailureWatch | null;
}

type Counts = Pick<Lane, "pending" | "running" | "retrying">;

const STRETCH_RUNS = 50;
const NEARLY_ALL = 0.9;
/** With fewer runs left than this, a pause would save less than it costs in bother. */
const WORTH_SAVING_RUNS = 200;

/** How many more runs the batch itself lets in. */
export function batchAllowance(
  { status, total, maxRunning, sample }: BatchStanding,
  { pending, running }: Counts,
): number {
  if (status !== "Running") return 0;
  return Math.max(0, Math.min((maxRunning ?? Infinity) - running, (sample ?? Infinity) - (total - pending)));
}

export type Review =
  | { kind: "go_on" }
  | { kind: "judged"; watch: FailureWatch }
  | { kind: "pause"; cause: "sample" | "failures" };

/** Whether a batch should stop by itself. Failures are judged a stretch at a time, so a good start hides no bad turn. */
export function reviewBatch(batch: BatchStanding, { pending, running, retrying }: Counts): Review {
  const { status, total, completed, failed, sample } = batch;
  if (status !== "Running") return { kind: "go_on" };
  if (sample !== null) {
    const isDone = pending > 0 && running + retrying === 0 && total - pending >= sample;
    if (isDone) return { kind: "pause", cause: "sample" };
  }

  const watch = batch.watch ?? { ended: 0, failed: 0 };
  const now = { ended: completed + failed, failed };
  // A redrive has taken failures back, and what fails from here on is judged afresh.
  if (failed < watch.failed) return { kind: "judged", watch: now };
  const stretch = now.ended - watch.ended;
  if (stretch < STRETCH_RUNS) return { kind: "go_on" };
  if (failed - watch.failed < NEARLY_ALL * stretch) return { kind: "judged", watch: now };
  if (watch.tolerated) return { kind: "judged", watch: { ...now, tolerated: true } };
  const left = Math.min(total, sample ?? total) - (total - pending - running - retrying);
  return left >= WORTH_SAVING_RUNS ? { kind: "pause", cause: "failures" } : { kind: "go_on" };
}
