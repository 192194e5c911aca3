import type { CallOutcome } from "@drover/agents";
import type { Failure, Usage } from "@drover/core";
import { MAX_LINE_MS, type CallReport, type Refusal } from "@drover/queue";
import type { Charge } from "@drover/store";
import type { Deferred, StepCall, StepResult } from "../steps/step-type.ts";
import type { NoRoom } from "./budgeted-call.ts";

/** Who makes a call, and so whose line, budget and rules apply. */
export type Caller = Pick<StepCall, "runId" | "standing" | "step" | "progress" | "timed">;

type Cause = Omit<Failure, "recourse">;

/** A key's single runs share one part of the window, whatever their models, so they give it up sooner than a batch's. */
const MAX_SINGLE_WAIT_MS = 2000;

/** What becomes of a task whose call may not go now. */
export function refused(caller: Caller, model: string, { at, reason, code }: Refusal): StepResult | Deferred {
  if (reason === "outage") {
    return inOutage(
      caller,
      { failure: { code: code ?? "ProviderError", summary: `The model "${model}" is down` } },
      at,
    );
  }
  const { isBatch } = caller.standing;
  const leavesWindow = at > Date.now() + (isBatch ? MAX_LINE_MS : MAX_SINGLE_WAIT_MS);
  return { kind: "deferred", until: leavesWindow && isBatch ? undefined : at, leavesWindow };
}

/** The task takes its fallback at once, and with none it is held. */
export function inOutage(
  { step }: Caller,
  { failure, usage }: { failure: Cause; usage?: Usage },
  heldUntil?: number,
): StepResult | Deferred {
  return step.fallback === undefined ? soon(heldUntil) : { ...final(failure), usage };
}

/** Spread out, since those who are sent away together would otherwise come back together. */
export function soon(from = Date.now()): Deferred {
  return { kind: "deferred", until: from + 100 + Math.random() * 1400, leavesWindow: false };
}

export function overBudget({ tokens, costUsd }: Charge): StepResult {
  const most = `${tokens} tokens${costUsd > 0 ? ` and $${Number(costUsd.toPrecision(3))}` : ""}`;
  const cause = `The run's budget has no room for its call, which may take ${most}`;
  return final({ code: "BudgetExceeded", summary: `${cause}. Raise the budget, or lower the agent's max_tokens` });
}

/** The API checks prices too, but a worker may be configured differently. */
export function unpriced(model: string): StepResult {
  const cause = `The budget is in dollars, and this worker knows no price for the model "${model}"`;
  return final({ code: "ModelNotPriced", summary: `${cause}. Give it a "price" in the config module` });
}

function final(cause: Cause) {
  return { kind: "failure", failure: { ...cause, recourse: { kind: "none" } } } as const;
}

export function mayBeOutage({ code, recourse }: Failure): boolean {
  if (code === "ProviderError") return recourse.kind === "transient";
  return code === "RateLimited" || code === "QuotaExhausted" || code === "ProviderAuthFailed";
}

export function reportOf(outcome: CallOutcome | NoRoom, isPing: boolean): Omit<CallReport, "sentAt"> {
  if (outcome.kind === "no_room") return { outcome: isPing ? "cut_off" : "unsent" };
  const tokens = outcome.usage.promptTokens + outcome.usage.completionTokens || undefined;
  if (outcome.kind === "output" || !mayBeOutage(outcome.failure)) return { outcome: "served", tokens };
  const { code, recourse } = outcome.failure;
  // A healthy model at its limit refuses a ping too. Whether it refuses everything is for the limiter to see.
  if (recourse.kind === "throttled") return { outcome: "throttled", retryAfterMs: recourse.retryAfterMs };
  return isPing ? { outcome: "down", code } : { outcome: "failed", tokens };
}
