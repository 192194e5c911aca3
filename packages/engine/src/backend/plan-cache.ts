import { compile, type Plan, type PlanSource } from "@drover/core";
import { parseStored } from "@drover/spec";
import { LRUCache } from "lru-cache";
import type { GroupedStore } from "./grouped-store.ts";
import { joining } from "./overlap.ts";

/** A compiled plan takes several times the room of its text. */
const MAX_SOURCE_CHARS = 16 * 1024 * 1024;

export function cachePlans({ readPlanSource }: Pick<GroupedStore, "readPlanSource">): (hash: string) => Promise<Plan> {
  const plans = new LRUCache<string, Plan>({ max: 5000, maxSize: MAX_SOURCE_CHARS });
  const join = joining<Plan>();

  async function load(hash: string): Promise<Plan> {
    const source = await readPlanSource(hash);
    if (source === undefined) throw new Error(`The plan ${hash} is not stored`);
    const plan = compile(parseStored<PlanSource>(source));
    plans.set(hash, plan, { size: source.length });
    return plan;
  }

  return async (hash) => plans.get(hash) ?? join(hash, () => load(hash));
}
