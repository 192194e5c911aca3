import type { ModelCall, StatedLimits } from "@drover/agents";
import { addUsage, afterFailure, NO_USAGE, type Usage } from "@drover/core";
import type { CallReport, CallRequest, Permit } from "@drover/queue";
import { pauseAtCap } from "@drover/store";
import { nanoid } from "nanoid";
import type { Backend } from "../backend/backend.ts";
import { coalescing, joining } from "../backend/overlap.ts";
import type { Deferred, StepResult } from "../steps/step-type.ts";
import { likelyTokens } from "./bounds.ts";
import { budgetedCall, type NoRoom } from "./budgeted-call.ts";
import { mayBeOutage, refused, reportOf, soon, type Caller } from "./verdicts.ts";

/** This many failures in a row, over the fleet, are worth a look at whether the model is down. */
const SUSPICIOUS_FAILURES = 10;
const PING = { agent: { instructions: "", params: { max_tokens: 16 } }, context: "Reply with OK.", note: () => {} };
const PING_TIMEOUT_MS = 30_000;

/** Stands between steps and models: rate limits, budgets, and holding a batch through an outage. */
export class Meter {
  readonly #backend: Backend;
  readonly #sharePing = coalescing<boolean>();
  readonly #joinPause = joining<void>();

  constructor(backend: Backend) {
    this.#backend = backend;
  }

  async call(caller: Caller, call: ModelCall): Promise<StepResult | Deferred> {
    const { limiter, models, settings } = this.#backend;
    const { lane, isBatch } = caller.standing;
    const { model } = call;
    const request = {
      id: nanoid(),
      model,
      lane,
      isBatch,
      tokens: likelyTokens(call),
      leaseMs: settings.leaseMs,
      ...models.limitsOf(model),
    };
    const permit = await limiter.acquire(request, Date.now());
    if ("at" in permit) return refused(caller, model, permit);

    const { outcome, failuresInARow } = await this.#send(caller, call, request, permit);
    if ("needed" in outcome) return this.#withoutRoom(caller, outcome);
    if (outcome.kind === "output" || !isBatch || !mayBeOutage(outcome.failure)) return outcome;

    // No item fails for what may be an outage until a request that cannot be at fault has been tried.
    const next = afterFailure(caller.step, caller.progress, outcome.failure, 0).kind;
    const isLastTry = next === "give_up" || next === "fall_back";
    if (!isLastTry && !permit.isProbe && (await failuresInARow) < SUSPICIOUS_FAILURES) return outcome;
    const { isDown, usage } = await this.#ping(caller, call, request);
    if (isDown)
      return refused(caller, model, { at: Date.now(), reason: "outage", code: outcome.failure.code }, outcome);

    // The outage may have ended between the two requests.
    const result = permit.isProbe ? await this.call(caller, call) : outcome;
    return result.kind === "deferred" ? result : { ...result, usage: addUsage(result.usage ?? NO_USAGE, usage) };
  }

  async #send(caller: Caller, call: ModelCall, request: CallRequest, permit: Permit | undefined) {
    const { limiter, models, settings, onRedisError } = this.#backend;
    const { runId, standing, step } = caller;
    const sentAt = Date.now();
    let stated: StatedLimits = {};
    const send = (sent: ModelCall) => {
      const made = () => models.call({ ...sent, onLimits: (limits) => void (stated = limits) });
      return permit ? caller.timed(made) : made();
    };
    const renew = () => void limiter.renew(request, Date.now()).catch(onRedisError);
    const renewal = permit && request.concurrency ? setInterval(renew, settings.leaseMs / 3) : undefined;
    // Not awaited here: a paid result must not wait for Redis.
    const report = (how: Omit<CallReport, "sentAt">) => {
      clearInterval(renewal);
      const reported = limiter.report(request, permit, { ...how, ...stated, sentAt }, Date.now());
      reported.catch(onRedisError);
      return reported.catch(() => 0);
    };

    const budget = {
      id: standing.isBatch ? standing.lane : runId,
      untilMs: sentAt + step.timeoutMs + settings.leaseMs,
    };
    try {
      const outcome = await (standing.hasBudget ? budgetedCall(this.#backend, budget, call, send) : send(call));
      return { outcome, failuresInARow: report(reportOf(outcome, permit === undefined)) };
    } catch (error) {
      void report({ outcome: "cut_off" });
      throw error;
    }
  }

  /** Tasks that fail together share one ping, and the one that sent it carries its cost. */
  async #ping(caller: Caller, { model }: ModelCall, request: CallRequest): Promise<{ isDown: boolean; usage: Usage }> {
    let usage = NO_USAGE;
    const isDown = await this.#sharePing(`${request.lane} ${model}`, async () => {
      const signal = AbortSignal.timeout(PING_TIMEOUT_MS);
      const ping = { ...PING, model, idempotencyKey: nanoid(), signal };
      const sent = await this.#send(caller, ping, request, undefined).catch(() => undefined);
      if (!sent || "needed" in sent.outcome) return true;
      usage = sent.outcome.usage;
      return sent.outcome.kind === "failure" && mayBeOutage(sent.outcome.failure);
    });
    return { isDown, usage };
  }

  async #withoutRoom(
    { standing: { isBatch, lane } }: Caller,
    { kind, needed }: NoRoom,
  ): Promise<StepResult | Deferred> {
    if (kind === "crowded") return { kind: "deferred", until: soon(), leavesWindow: false };
    if (isBatch) {
      const { db, persist } = this.#backend;
      await this.#joinPause(lane, () => persist(() => pauseAtCap(db, lane, needed)));
      return { kind: "deferred", until: undefined, leavesWindow: true };
    }
    const most = `${needed.tokens} tokens${needed.costUsd > 0 ? ` and $${Number(needed.costUsd.toPrecision(3))}` : ""}`;
    const summary = `Its call may take up to ${most}, more than is left of the run's budget. Raise the budget, or lower the agent's max_tokens`;
    return { kind: "failure", failure: { code: "BudgetExceeded", summary, recourse: { kind: "none" } } };
  }
}
