import * as z from "zod";
import { atMostOneOf, fields, section, variants } from "./section.ts";
import { durationMs, wholeNumber } from "./values.ts";

export type Backoff =
  | { kind: "exponential"; base_ms: number; multiplier: number; max_ms: number; jitter_ms: number }
  | { kind: "linear"; base_ms: number; increment_ms: number; max_ms: number; jitter_ms: number }
  | { kind: "constant"; delay_ms: number; jitter_ms: number };

export interface RetryPolicy {
  /** Counts the first attempt. */
  max_attempts: number;
  backoff: Backoff;
}

const DEFAULT_BASE_MS = 500;
const DEFAULT_MAX_MS = 30_000;
const DEFAULT_MULTIPLIER = 2;

const jitterField = durationMs.default(0);
const baseField = durationMs.default(DEFAULT_BASE_MS);

function capFor(baseMs: number, maxMs: number | undefined, key: string, ctx: z.RefinementCtx): number {
  if (maxMs !== undefined && maxMs < baseMs) {
    const message = `The longest wait, ${maxMs} ms, is shorter than the first, ${baseMs} ms. Raise it, or leave it out.`;
    ctx.addIssue({ code: "custom", path: [key], message });
  }
  return maxMs ?? Math.max(baseMs, DEFAULT_MAX_MS);
}

const backoffSchema = variants("kind", [
  fields({
    kind: z.literal("exponential").default("exponential"),
    base_ms: baseField,
    multiplier: z.number().min(1).default(DEFAULT_MULTIPLIER),
    max_ms: durationMs.optional(),
    jitter_ms: jitterField,
  }),
  fields({
    kind: z.literal("linear"),
    base_ms: baseField,
    increment_ms: durationMs.optional(),
    multiplier: z.number().min(0).optional(),
    max_ms: durationMs.optional(),
    jitter_ms: jitterField,
  }).check(atMostOneOf("increment_ms", "multiplier")),
  fields({
    kind: z.literal(["constant", "fixed"]),
    delay_ms: durationMs.optional(),
    base_ms: durationMs.optional(),
    jitter_ms: jitterField,
  }).check(atMostOneOf("delay_ms", "base_ms")),
]).transform((written, ctx): Backoff => {
  if (written.kind === "exponential") {
    const { kind, base_ms, multiplier, max_ms, ...rest } = written;
    return { kind, base_ms, multiplier, max_ms: capFor(base_ms, max_ms, "max_ms", ctx), ...rest };
  }
  if (written.kind === "linear") {
    const { kind, base_ms, increment_ms, multiplier = 1, max_ms, ...rest } = written;
    const capMs = capFor(base_ms, max_ms, "max_ms", ctx);
    const incrementMs = increment_ms ?? Math.min(Math.round(base_ms * multiplier), capMs);
    return { kind, base_ms, increment_ms: incrementMs, max_ms: capMs, ...rest };
  }
  const { kind: _, delay_ms, base_ms, ...rest } = written;
  return { kind: "constant", delay_ms: delay_ms ?? base_ms ?? DEFAULT_BASE_MS, ...rest };
});

export const retryPolicySchema = section(
  fields({
    max_attempts: wholeNumber.min(1).max(50),
    backoff: backoffSchema.optional(),
    backoff_ms: durationMs.optional(),
    max_backoff_ms: durationMs.optional(),
  }).check(atMostOneOf("backoff", "backoff_ms"), atMostOneOf("backoff", "max_backoff_ms")),
)
  .transform(({ max_attempts, backoff, backoff_ms, max_backoff_ms, ...annotations }, ctx): RetryPolicy => {
    const baseMs = backoff_ms ?? Math.min(DEFAULT_BASE_MS, max_backoff_ms ?? Infinity);
    return {
      max_attempts,
      backoff: backoff ?? {
        kind: "exponential",
        base_ms: baseMs,
        multiplier: DEFAULT_MULTIPLIER,
        max_ms: capFor(baseMs, max_backoff_ms, "max_backoff_ms", ctx),
        jitter_ms: 0,
      },
      ...annotations,
    };
  })
  .meta({ id: "RetryPolicy" });
