import type { CallOutcome, ModelCall } from "@drover/agents";
import type { Reservation, Room } from "@drover/store";
import { nanoid } from "nanoid";
import type { Backend } from "../backend/backend.ts";
import { mostTokens } from "./bounds.ts";

export type Charge = Pick<Reservation, "costUsd" | "tokens">;

export interface NoRoom {
  kind: Exclude<Room, "reserved">;
  needed: Charge;
}

const NOTHING: Charge = { costUsd: 0, tokens: 0 };

/**
 * Makes a call inside a budget: reserves the most that it can cost, and settles what it did. Postgres holds both, so
 * neither a crash nor an emptied Redis frees any money.
 */
export async function budgetedCall(
  { store, models, processId, log }: Backend,
  budget: { id: string; untilMs: number },
  call: ModelCall,
  send: (call: ModelCall) => Promise<CallOutcome>,
): Promise<CallOutcome | NoRoom> {
  const most = mostTokens(call);
  const costUsd = (await models.costOf(call.model, most.prompt, most.completion)) ?? 0;
  const needed = { costUsd, tokens: most.prompt + most.completion };
  const id = nanoid();
  const room = await store.reserve({
    id,
    budgetId: budget.id,
    workerId: processId,
    ...needed,
    expiresAt: budget.untilMs,
  });
  if (room !== "reserved") return { kind: room, needed };

  // A call that is aborted on its way may be answered and billed all the same.
  let charge = call.signal.aborted ? NOTHING : needed;
  try {
    const agent = { ...call.agent, params: { ...call.agent.params, max_tokens: most.completion } };
    const outcome = await send({ ...call, agent });
    charge = chargeFor(outcome, needed);
    return outcome;
  } finally {
    // Not awaited: a paid result must not wait for this, and a reservation that is never settled counts in full.
    store.settle({ id, ...charge }).catch((error: unknown) => log.error({ err: error }, "A call was not settled"));
  }
}

function chargeFor(outcome: CallOutcome, needed: Charge): Charge {
  const { promptTokens, completionTokens, costUsd } = outcome.usage;
  const tokens = promptTokens + completionTokens;
  if (tokens > 0) return { tokens, costUsd: costUsd ?? 0 };
  return outcome.kind === "output" || outcome.mayBeBilled ? needed : NOTHING;
}
