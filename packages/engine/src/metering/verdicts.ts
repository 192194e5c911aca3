import type { CallOutcome } from "@drover/agents";
import type { Failure } from "@drover/core";
import { MAX_LINE_MS, type CallReport, type Refusal } from "@drover/queue";
import type { Deferred, StepCall, StepResult } from "../steps/step-type.ts";
import type { NoRoom } from "./budgeted-call.ts";

/** Who makes a call, and so whose line, budget and rules apply. */
export type Caller = Pick<StepCall, "runId" | "standing" | "step" | "progress" | "timed">;

/** What becomes of a task whose call may not go now. In an outage it takes its fallback, and with none it is held. */
export function refused(
  { standing, step }: Caller,
  model: string,
  { at, reason, code }: Refusal,
  failed?: CallOutcome,
): StepResult | Deferred {
  if (reason !== "outage") {
    const leavesWindow = at > Date.now() + MAX_LINE_MS;
    return { kind: "deferred", until: leavesWindow && standing.isBatch ? undefined : at, leavesWindow };
  }
  if (step.fallback === undefined) return { kind: "deferred", until: soon(at), leavesWindow: false };
  const cause =
    failed?.kind === "failure"
      ? failed.failure
      : { code: code ?? "ProviderError", summary: `The model "${model}" is down` };
  return { kind: "failure", failure: { ...cause, recourse: { kind: "none" } }, usage: failed?.usage };
}

/** Spread out, since those who are sent away together would otherwise come back together. */
export function soon(from = Date.now()): number {
  return from + 100 + Math.random() * 1400;
}

export function mayBeOutage({ code, recourse }: Failure): boolean {
  if (code === "ProviderError") return recourse.kind === "transient";
  return code === "RateLimited" || code === "QuotaExhausted" || code === "ProviderAuthFailed";
}

export function reportOf(outcome: CallOutcome | NoRoom, isPing: boolean): Omit<CallReport, "sentAt"> {
  if ("needed" in outcome) return { outcome: isPing ? "cut_off" : "unsent" };
  const tokens = outcome.usage.promptTokens + outcome.usage.completionTokens || undefined;
  if (outcome.kind === "output" || !mayBeOutage(outcome.failure)) return { outcome: "served", tokens };
  const { code, recourse } = outcome.failure;
  if (isPing) return { outcome: "down", code };
  return recourse.kind === "throttled"
    ? { outcome: "throttled", retryAfterMs: recourse.retryAfterMs }
    : { outcome: "failed", tokens };
}
