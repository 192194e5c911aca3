import type { Lane } from "./admission.ts";

/** Where the stretch of runs that is being judged began, and what the batch has shown so far. */
export type FailureWatch = { ended: number; failed: number } & (
  | { kind: "on_trial"; since: number }
  | { kind: "trusted" }
  /** It was paused for its failures. If its owner resumes it, they do not pause it again until it has done well. */
  | { kind: "reported" }
);

export interface BatchStanding extends Pick<Lane, "pending" | "running" | "retrying"> {
  status: "Running" | "Paused" | "Cancelled";
  total: number;
  completed: number;
  failed: number;
  cancelled: number;
  maxRunning: number | null;
  sample: number | null;
  /** How many calls like its latest its budget could reserve at once. */
  affordableCalls: number | null;
  /** Null at the start, and after a redrive. */
  watch: FailureWatch | null;
}

export type Review =
  | { kind: "go_on" }
  | { kind: "judged"; watch: FailureWatch }
  | { kind: "mostly_failing"; watch: FailureWatch }
  | { kind: "sampled" };

const STRETCH_RUNS = 50;
const NEARLY_ALL = 0.9;
/** With fewer runs left than this, a pause would save less than it costs in bother. */
const WORTH_SAVING_RUNS = 200;

const TRIAL_RUNS = 100;
const TRIAL_DOUBLING_MS = 1000;
const OMINOUS_FAILURES = 5;

/** So that room in a budget is taken up as soon as a call leaves it. */
const RUNS_AWAITING_BUDGET = 32;

/** Whether a batch should stop by itself. Failures are judged a stretch at a time, so a good start hides no bad turn. */
export function reviewBatch(batch: BatchStanding, now: number): Review {
  const { status, pending, running, completed, failed, cancelled, sample, watch } = batch;
  if (status !== "Running") return { kind: "go_on" };
  if (sample !== null && pending > 0 && completed + failed + cancelled >= sample) return { kind: "sampled" };

  const counts = { ended: completed + failed, failed };
  if (!watch) return { kind: "judged", watch: { kind: "on_trial", since: now, ...counts } };
  // Runs were redriven one by one.
  if (failed < watch.failed) return { kind: "judged", watch: { ...watch, ...counts } };

  const stretch = stretchOf(batch, watch);
  if (stretch.ended < STRETCH_RUNS) return { kind: "go_on" };
  if (stretch.failed < NEARLY_ALL * stretch.ended) return { kind: "judged", watch: { kind: "trusted", ...counts } };
  if (watch.kind === "reported") return { kind: "judged", watch: { ...watch, ...counts } };

  // Failing is quicker than succeeding, so the first runs to end are no fair sample of those that started.
  const mayTurnOutWell = watch.kind === "on_trial" && stretch.failed < NEARLY_ALL * (stretch.ended + running);
  if (mayTurnOutWell || !isWorthSaving(batch)) return { kind: "go_on" };
  return { kind: "mostly_failing", watch: { kind: "reported", ...counts } };
}

/** How many more runs the batch itself lets in. */
export function batchAllowance(batch: BatchStanding, now: number): number {
  const { status, total, pending, running, maxRunning, sample, affordableCalls } = batch;
  if (status !== "Running") return 0;
  const allowance = Math.min(
    (maxRunning ?? Infinity) - running,
    (sample ?? Infinity) - (total - pending),
    Math.max(0, affordableCalls ?? Infinity) + RUNS_AWAITING_BUDGET - running,
    trialAllowance(batch, now),
  );
  return Math.max(0, allowance);
}

/**
 * A whole window can fail before any review sees it, so a batch starts small. It widens with time rather than with
 * results, so that slow steps get every slot as well, and stops widening while all that it has to show is failures.
 */
function trialAllowance(batch: BatchStanding, now: number): number {
  const { watch, running } = batch;
  if (!isWorthSaving(batch) || (watch && watch.kind !== "on_trial")) return Infinity;
  if (!watch) return TRIAL_RUNS - running;
  const { ended, failed } = stretchOf(batch, watch);
  if (failed >= OMINOUS_FAILURES && failed >= NEARLY_ALL * ended) return TRIAL_RUNS - running - ended;
  return Math.floor(TRIAL_RUNS * 2 ** (Math.max(0, now - watch.since) / TRIAL_DOUBLING_MS)) - running;
}

function stretchOf({ completed, failed }: BatchStanding, watch: FailureWatch) {
  return { ended: completed + failed - watch.ended, failed: failed - watch.failed };
}

function isWorthSaving({ total, sample, pending, running, retrying }: BatchStanding): boolean {
  const beyondSample = Math.max(0, total - (sample ?? total));
  return pending + running + retrying - beyondSample >= WORTH_SAVING_RUNS;
}
