import { at, type Plan } from "@drover/core";
import { currentLines, type Line } from "@drover/queue";
import type { Backend } from "../backend/backend.ts";
import { modelsOf } from "../submit/check-priced.ts";

export interface BatchLines {
  /** The limits and outages that its tasks wait for. */
  holding: Line[];
  /** Outages that hold nothing up, because every step that calls the model has a fallback. */
  bypassed: Line[];
}

export async function readLines({ limiter }: Backend, batchId: string, plan: Plan): Promise<BatchLines> {
  const lines = currentLines(await limiter.linesOf(batchId), Date.now());
  function isBypassed({ model, reason }: Line): boolean {
    const steps = reason === "outage" && modelsOf(plan).get(model);
    return !!steps && [...steps].every((step) => at(plan.steps, step).fallback !== undefined);
  }
  return { holding: lines.filter((line) => !isBypassed(line)), bypassed: lines.filter(isBypassed) };
}
