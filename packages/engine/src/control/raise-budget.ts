import type { Usage } from "@drover/core";
import type { Budget } from "@drover/spec";
import { setBudget } from "@drover/store";
import type { Backend } from "../backend/backend.ts";
import { checkPriced } from "../submit/check-priced.ts";

/** Sets new caps on a batch or a run. They cover what it has already used. */
export async function raiseBudget(
  backend: Backend,
  owner: { id: string; planHash: string; usage: Usage },
  budget: Budget,
): Promise<void> {
  const { db, persist, planOf } = backend;
  const { promptTokens, completionTokens, costUsd } = owner.usage;
  await checkPriced(backend, await planOf(owner.planHash), budget);
  await persist(() =>
    setBudget(db, owner.id, budget, { costUsd: costUsd ?? 0, tokens: promptTokens + completionTokens }),
  );
}
