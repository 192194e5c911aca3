import type { CallOutcome } from "@drover/agents";
import { NO_USAGE, type Usage } from "@drover/core";
import { hasPingFailed, noteFailedPing, type CallRequest } from "@drover/queue";
import { nanoid } from "nanoid";
import type { Backend } from "../backend/backend.ts";
import { coalescing } from "../backend/overlap.ts";
import { sendCall } from "./send-call.ts";
import { mayBeOutage, type Caller } from "./verdicts.ts";

const PING = { agent: { instructions: "", params: { max_tokens: 16 } }, context: "Reply with OK.", note: () => {} };
const PING_TIMEOUT_MS = 30_000;

/** Tells an outage from an item that its model cannot serve, by a request so plain that it cannot be at fault. */
export class Pinger {
  readonly #backend: Backend;
  readonly #share = coalescing<boolean>();

  constructor(backend: Backend) {
    this.#backend = backend;
  }

  /**
   * Whether the model has been down at any time since a call was sent, even if it is back now. Tasks that fail together
   * share one ping, and the one that sent it carries its cost.
   */
  async wasDown(caller: Caller, request: CallRequest, since: number): Promise<{ wasDown: boolean; usage: Usage }> {
    const { redis, onRedisError } = this.#backend;
    const { model, lane } = request;
    let usage = NO_USAGE;
    const seenDown = async () => (await hasPingFailed(redis, model, since).catch(onRedisError)) === true;
    if (await seenDown()) return { wasDown: true, usage };

    const isDown = await this.#share(`${lane} ${model}`, async () => {
      const outcome = await this.#ping(caller, request);
      usage = outcome?.usage ?? NO_USAGE;
      const hasFailed = !outcome || (outcome.kind === "failure" && mayBeOutage(outcome.failure));
      if (hasFailed) await noteFailedPing(redis, model, Date.now()).catch(onRedisError);
      return hasFailed;
    });
    return { wasDown: isDown || (await seenDown()), usage };
  }

  /** Undefined if it timed out, or the budget had no room for it. */
  async #ping(caller: Caller, request: CallRequest): Promise<CallOutcome | undefined> {
    const signal = AbortSignal.timeout(PING_TIMEOUT_MS);
    const ping = { ...PING, model: request.model, idempotencyKey: nanoid(), signal };
    const sent = await sendCall(this.#backend, caller, ping, request, undefined).catch(() => undefined);
    return sent?.outcome.kind === "no_room" ? undefined : sent?.outcome;
  }
}
