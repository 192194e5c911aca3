import type { CallOutcome, ModelCall, StatedLimits } from "@drover/agents";
import type { CallReport, CallRequest, Permit } from "@drover/queue";
import type { Backend } from "../backend/backend.ts";
import { budgetedCall, type NoRoom } from "./budgeted-call.ts";
import { reportOf, type Caller } from "./verdicts.ts";

export interface Sent {
  outcome: CallOutcome | NoRoom;
  sentAt: number;
  /** Over the fleet. It is a promise because a paid result must not wait for Redis. */
  failuresInARow: Promise<number>;
}

/** Makes one call and tells the limiter how it ended. Only a ping has no permit, and the step's timeout is not for it. */
export async function sendCall(
  backend: Backend,
  caller: Caller,
  call: ModelCall,
  request: CallRequest,
  permit: Permit | undefined,
): Promise<Sent> {
  const { limiter, models, settings, onRedisError } = backend;
  const sentAt = Date.now();
  let stated: StatedLimits = {};
  function send(sent: ModelCall): Promise<CallOutcome> {
    const made = () => models.call({ ...sent, onLimits: (limits) => void (stated = limits) });
    return permit ? caller.timed(made) : made();
  }

  const renew = () => void limiter.renew(request, Date.now()).catch(onRedisError);
  const renewal = permit && request.concurrency ? setInterval(renew, settings.leaseMs / 3) : undefined;
  function report(how: Omit<CallReport, "sentAt">): Promise<number> {
    clearInterval(renewal);
    const reported = limiter.report(request, permit, { ...how, ...stated, sentAt }, Date.now());
    reported.catch(onRedisError);
    return reported.catch(() => 0);
  }

  try {
    const outcome = await budgetedCall(backend, caller, call, send);
    return { outcome, sentAt, failuresInARow: report(reportOf(outcome, permit === undefined)) };
  } catch (error) {
    void report({ outcome: "cut_off" });
    throw error;
  }
}
