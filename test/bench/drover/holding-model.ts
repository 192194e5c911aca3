import { startScriptedModel } from "../../support/scripted-model.ts";
import type { Site } from "../contender.ts";
import { step } from "../step.js";

/** A model on loopback that answers each call with the workload's step. */
export async function startHoldingModel({ workload, stops }: Site) {
  const model = await startScriptedModel();
  stops.defer(() => model.close());

  let inFlight = 0;
  let peakInFlight = 0;
  model.script(async ({ system, user }) => {
    peakInFlight = Math.max(peakInFlight, ++inFlight);
    const reply = await step(system, user.slice(user.lastIndexOf("\n") + 1), workload.holdMs);
    inFlight--;
    return reply;
  });
  return { url: model.url, peakInFlight: () => peakInFlight };
}
