import type { Lane } from "./admission.ts";

/** Where the stretch of runs that is being judged began, and what the batch has shown so far. */
export type FailureWatch = { ended: number; failed: number } &
  /** It may have `width` runs under way, and has been allowed that many `since` this time. */
  (
    | { kind: "on_trial"; width: number; since: number }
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
/** A little under the time between two rounds of admission. */
const TRIAL_DOUBLING_MS = 900;
const OMINOUS_FAILURES = 5;
const CONCLUSIVE_FAILURES = 2 * TRIAL_RUNS;

/** So that room in a budget is taken up as soon as a call leaves it. */
const RUNS_AWAITING_BUDGET = 32;

/** Whether a batch should stop by itself. Failures are judged a stretch at a time, so a good start hides no bad turn. */
export function reviewBatch(batch: BatchStanding, now: number): Review {
  const { status, pending, running, completed, failed, cancelled, sample, watch } = batch;
  if (status !== "Running") return { kind: "go_on" };
  if (sample !== null && pending > 0 && completed + failed + cancelled >= sample) return { kind: "sampled" };

  const counts = { ended: completed + failed, failed };
  if (!watch) return { kind: "judged", watch: { kind: "on_trial", width: TRIAL_RUNS, since: now, ...counts } };
  // Runs were redriven one by one.
  if (failed < watch.failed) return { kind: "judged", watch: { ...watch, ...counts } };

  const stretch = stretchOf(batch, watch);
  if (stretch.ended < STRETCH_RUNS) return widenTrial(batch, watch, now);
  if (stretch.failed < NEARLY_ALL * stretch.ended) return { kind: "judged", watch: { kind: "trusted", ...counts } };
  if (watch.kind === "reported") return { kind: "judged", watch: { ...watch, ...counts } };

  // Failing is quicker than succeeding, so the first runs to end are no fair sample of those that started.
  const enough = Math.min(NEARLY_ALL * (stretch.ended + running), CONCLUSIVE_FAILURES);
  const mayTurnOutWell = watch.kind === "on_trial" && stretch.failed < enough;
  if (mayTurnOutWell || !isWorthSaving(batch)) return { kind: "go_on" };
  return { kind: "mostly_failing", watch: { kind: "reported", ...counts } };
}

/** How many more runs the batch itself lets in. */
export function batchAllowance(batch: BatchStanding): number {
  const { status, total, pending, running, maxRunning, sample, affordableCalls } = batch;
  if (status !== "Running") return 0;
  const allowance = Math.min(
    (maxRunning ?? Infinity) - running,
    (sample ?? Infinity) - (total - pending),
    Math.max(0, affordableCalls ?? Infinity) + RUNS_AWAITING_BUDGET - running,
    trialAllowance(batch),
  );
  return Math.max(0, allowance);
}

/** A whole window can fail before any review sees it, so a batch starts small. */
function trialAllowance(batch: BatchStanding): number {
  const { watch, running } = batch;
  if (!isWorthSaving(batch) || (watch && watch.kind !== "on_trial")) return Infinity;
  if (!watch) return TRIAL_RUNS - running;
  return isOminous(batch, watch) ? TRIAL_RUNS - running - stretchOf(batch, watch).ended : watch.width - running;
}

/**
 * A trial widens with time rather than with results, so that slow steps get every slot as well. It does so a step at a
 * time, so a stall or a pause does not count as time in which nothing failed.
 */
function widenTrial(batch: BatchStanding, watch: FailureWatch, now: number): Review {
  if (watch.kind !== "on_trial" || isOminous(batch, watch)) return { kind: "go_on" };
  const isDue = now - watch.since >= TRIAL_DOUBLING_MS && batch.running > watch.width / 2;
  return isDue ? { kind: "judged", watch: { ...watch, width: 2 * watch.width, since: now } } : { kind: "go_on" };
}

function isOminous(batch: BatchStanding, watch: FailureWatch): boolean {
  const { ended, failed } = stretchOf(batch, watch);
  return failed >= OMINOUS_FAILURES && failed >= NEARLY_ALL * ended;
}

function stretchOf({ completed, failed }: BatchStanding, watch: FailureWatch) {
  return { ended: completed + failed - watch.ended, failed: failed - watch.failed };
}

function isWorthSaving({ total, sample, pending, running, retrying }: BatchStanding): boolean {
  const beyondSample = Math.max(0, total - (sample ?? total));
  return pending + running + retrying - beyondSample >= WORTH_SAVING_RUNS;
}
