import type { Backoff, RetryPolicy } from "@drover/spec";
import type { Failure } from "../failure.ts";
import type { PlannedStep } from "../plan/plan.ts";
import type { Progress } from "./attempt.ts";

export const MAX_THROTTLES = 10;
const LONGEST_PAUSE_MS = 24 * 3_600_000;

const TRANSIENT_RETRY: RetryPolicy = {
  max_attempts: 3,
  backoff: { kind: "exponential", base_ms: 500, multiplier: 2, max_ms: 30_000, jitter_ms: 250 },
};
const THROTTLE_BACKOFF: Backoff = { kind: "exponential", base_ms: 1000, multiplier: 2, max_ms: 60_000, jitter_ms: 0 };

export type AfterFailure =
  | { kind: "retry"; progress: Progress; delayMs: number; maxAttempts: number }
  | { kind: "throttle"; progress: Progress; delayMs: number }
  | { kind: "fall_back"; progress: Progress }
  | { kind: "give_up" };

/** `jitter` is a random number from 0 up to 1. */
export function afterFailure(step: PlannedStep, progress: Progress, failure: Failure, jitter: number): AfterFailure {
  const { recourse } = failure;
  // Leave to act covers the step's retries. An approved output does not cover the next one.
  const approval = step.gate?.when === "before" ? progress.approval : undefined;

  if (recourse.kind === "throttled" && progress.throttles + 1 < MAX_THROTTLES) {
    const throttles = progress.throttles + 1;
    const askedMs = Math.min(recourse.retryAfterMs ?? backoffMs(THROTTLE_BACKOFF, throttles, 0), LONGEST_PAUSE_MS);
    // Everyone who was refused together was told the same time, and must not all come back at it.
    const spreadMs = jitter * Math.min(Math.max(askedMs / 4, 250), 30_000);
    return { kind: "throttle", progress: { ...progress, throttles, approval }, delayMs: Math.ceil(askedMs + spreadMs) };
  }

  const policy = retryPolicy(step, failure);
  if (policy && progress.attempt < policy.max_attempts) {
    const askedMs = recourse.kind === "transient" ? Math.min(recourse.retryAfterMs ?? 0, LONGEST_PAUSE_MS) : 0;
    return {
      kind: "retry",
      progress: { step: progress.step, attempt: progress.attempt + 1, throttles: 0, approval },
      delayMs: Math.max(backoffMs(policy.backoff, progress.attempt, jitter), Math.ceil(askedMs)),
      maxAttempts: policy.max_attempts,
    };
  }

  if (step.fallback === undefined) return { kind: "give_up" };
  return { kind: "fall_back", progress: { step: step.fallback, attempt: 1, throttles: 0 } };
}

function retryPolicy(step: PlannedStep, { recourse }: Failure): RetryPolicy | undefined {
  if (recourse.kind === "transient") return step.retry ?? TRANSIENT_RETRY;
  return recourse.kind === "policy" ? step.retry : undefined;
}

/** The wait after attempt number `failed`. Jitter is added after the cap. */
export function backoffMs(backoff: Backoff, failed: number, jitter: number): number {
  return Math.floor(steadyMs(backoff, failed)) + Math.floor(jitter * backoff.jitter_ms);
}

function steadyMs(backoff: Backoff, failed: number): number {
  if (backoff.kind === "constant") return backoff.delay_ms;
  if (backoff.kind === "linear") return Math.min(backoff.base_ms + backoff.increment_ms * (failed - 1), backoff.max_ms);
  // Zero times an overflowed power is not a number.
  return backoff.base_ms && Math.min(backoff.base_ms * backoff.multiplier ** (failed - 1), backoff.max_ms);
}
