import type { CallOutcome, ModelCall } from "@drover/agents";
import type { Charge, Room } from "@drover/store";
import { nanoid } from "nanoid";
import type { Backend } from "../backend/backend.ts";
import type { StepCall } from "../steps/step-type.ts";
import { mostTokens } from "./bounds.ts";

export interface NoRoom {
  kind: "no_room";
  room: Exclude<Room, "reserved">;
  needed: Charge;
}

type Send = (call: ModelCall) => Promise<CallOutcome>;

const NOTHING: Charge = { costUsd: 0, tokens: 0 };

/**
 * Makes a call inside its budget, if it has one: reserves the most that it can cost, and settles what it did. Postgres
 * holds both, so neither a crash nor an emptied Redis frees any money.
 */
export async function budgetedCall(
  { store, models, settings, processId, log }: Backend,
  { runId, standing, step }: Pick<StepCall, "runId" | "standing" | "step">,
  call: ModelCall,
  send: Send,
): Promise<CallOutcome | NoRoom> {
  const budgetId = standing.isBatch ? standing.lane : runId;
  // A paid result does not wait for the bookkeeping. A reservation that is never settled counts in full.
  const unsettled = (error: unknown) => log.error({ err: error, runId }, "A call was not settled");

  if (!standing.hasBudget) {
    const outcome = await send(call);
    // A resume may have given the batch its first budget meanwhile.
    const charge = standing.isBatch && reportedCharge(outcome);
    if (charge) store.chargeUnreserved({ budgetId, ...charge }).catch(unsettled);
    return outcome;
  }

  const most = mostTokens(call);
  const costUsd = await models.costOf(call.model, most.prompt, most.completion);
  const tokens = most.prompt + most.completion;
  const id = nanoid();
  const expiresAt = Date.now() + step.timeoutMs + settings.leaseMs;
  const room = await store.reserve({ id, budgetId, workerId: processId, costUsd, tokens, expiresAt });
  if (room !== "reserved") return { kind: "no_room", room, needed: { costUsd: costUsd ?? 0, tokens } };

  // A call that is aborted on its way may be answered and billed all the same.
  let charge = call.signal.aborted ? NOTHING : undefined;
  try {
    const agent = { ...call.agent, params: { ...call.agent.params, max_tokens: most.completion } };
    const outcome = await send({ ...call, agent });
    charge = reportedCharge(outcome) ?? (outcome.kind === "output" || outcome.mayBeBilled ? undefined : NOTHING);
    return outcome;
  } finally {
    store.settle({ id, charge }).catch(unsettled);
  }
}

function reportedCharge({ usage }: CallOutcome): Charge | undefined {
  const tokens = usage.promptTokens + usage.completionTokens;
  return tokens > 0 ? { tokens, costUsd: usage.costUsd ?? 0 } : undefined;
}
