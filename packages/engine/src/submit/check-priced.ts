import { STUB_MODEL } from "@drover/agents";
import type { Plan } from "@drover/core";
import { DroverError, type Budget } from "@drover/spec";
import type { Backend } from "../backend/backend.ts";

/** The real models that a plan may call, each with the steps that do. */
export function modelsOf(plan: Plan): Map<string, Set<number>> {
  const models = new Map<string, Set<number>>();
  for (const [place, { action, stub }] of plan.steps.entries()) {
    if (action.type !== "agent" || action.model === STUB_MODEL || stub?.output !== undefined) continue;
    models.set(action.model, (models.get(action.model) ?? new Set<number>()).add(place));
  }
  return models;
}

/** A cap in dollars means nothing for a model whose price is not known. */
export async function checkPriced({ models }: Backend, plan: Plan, budget: Budget | undefined): Promise<void> {
  if (budget?.max_cost_usd === undefined) return;
  for (const model of modelsOf(plan).keys()) {
    if ((await models.costOf(model, 1, 1)) !== null) continue;
    const message = `The model "${model}" has no known price. Give it a "price" in the config module, or cap max_tokens instead.`;
    throw new DroverError("ModelNotPriced", message, [{ path: "/budget/max_cost_usd", message }]);
  }
}
