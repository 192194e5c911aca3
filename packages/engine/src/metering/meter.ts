import type { ModelCall } from "@drover/agents";
import { addUsage, afterFailure, NO_USAGE } from "@drover/core";
import { pauseAtCap } from "@drover/store";
import { nanoid } from "nanoid";
import type { Backend } from "../backend/backend.ts";
import { joining } from "../backend/overlap.ts";
import type { Deferred, StepResult } from "../steps/step-type.ts";
import { likelyTokens } from "./bounds.ts";
import type { NoRoom } from "./budgeted-call.ts";
import { Pinger } from "./pinger.ts";
import { sendCall } from "./send-call.ts";
import { inOutage, mayBeOutage, overBudget, refused, soon, unpriced, type Caller } from "./verdicts.ts";

/** This many failures in a row, over the fleet, are worth a look at whether the model is down. */
const SUSPICIOUS_FAILURES = 10;

/** Stands between steps and models: rate limits, budgets, and holding a batch through an outage. */
export class Meter {
  readonly #backend: Backend;
  readonly #pinger: Pinger;
  readonly #joinPause = joining<void>();

  constructor(backend: Backend) {
    this.#backend = backend;
    this.#pinger = new Pinger(backend);
  }

  async call(caller: Caller, call: ModelCall): Promise<StepResult | Deferred> {
    const { limiter, models, settings, onRedisError } = this.#backend;
    const { lane, isBatch } = caller.standing;
    const { model } = call;
    const limits = { ...models.limitsOf(model), leaseMs: settings.leaseMs };
    const request = { id: nanoid(), model, lane, isBatch, tokens: likelyTokens(call), ...limits };
    // A Redis that is full or has become a replica refuses the question, which is no fault of the step.
    const permit = await limiter.acquire(request, Date.now()).catch(onRedisError);
    if (!permit) return soon();
    if ("at" in permit) return refused(caller, model, permit);

    const { outcome, sentAt, failuresInARow } = await sendCall(this.#backend, caller, call, request, permit);
    if (outcome.kind === "no_room") return this.#withoutRoom(caller, model, outcome);
    if (outcome.kind === "output" || !isBatch || !mayBeOutage(outcome.failure)) return outcome;

    // No item fails for what may be an outage until a request that cannot be at fault has been tried.
    const next = afterFailure(caller.step, caller.progress, outcome.failure, 0).kind;
    const isLastTry = next === "give_up" || next === "fall_back";
    if (!isLastTry && !permit.isProbe && (await failuresInARow) < SUSPICIOUS_FAILURES) return outcome;
    const { wasDown, usage } = await this.#pinger.wasDown(caller, request, sentAt);
    if (wasDown) return inOutage(caller, outcome);

    // The outage may have ended between the two requests.
    const result = permit.isProbe ? await this.call(caller, call) : outcome;
    return result.kind === "deferred" ? result : { ...result, usage: addUsage(result.usage ?? NO_USAGE, usage) };
  }

  async #withoutRoom({ standing }: Caller, model: string, { room, needed }: NoRoom): Promise<StepResult | Deferred> {
    if (room === "crowded") return soon();
    if (room === "unpriced") return unpriced(model);
    if (!standing.isBatch) return overBudget(needed);
    const { db, persist } = this.#backend;
    await this.#joinPause(standing.lane, () => persist(() => pauseAtCap(db, standing.lane, needed)));
    return { kind: "deferred", until: undefined, leavesWindow: true };
  }
}
