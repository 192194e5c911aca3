import { buildContext, STUB_MODEL, stubReply } from "@drover/agents";
import { priorOutputs, renderText, stubLabel, textOf, type Action } from "@drover/core";
import { isJsonObject } from "@drover/spec";
import type { Meter } from "../metering/meter.ts";
import type { StepType } from "./step-type.ts";

export function agentStep({ agent, model, prompt }: Extract<Action, { type: "agent" }>, meter: Meter): StepType {
  return {
    async resolve({ step, scope, note }) {
      const [environment, prior] = await Promise.all([
        scope.environment(step.reads, note),
        scope.read(priorOutputs(scope.viewpoint.before, agent.context)),
      ]);
      const state = environment.lookup("state");
      const sources = {
        policy: agent.context,
        input: prompt ? "" : textOf(environment.lookup("input") ?? ""),
        prompt: prompt && renderText(prompt, environment),
        prior,
        state: isJsonObject(state) ? state : undefined,
      };
      return buildContext(sources, note);
    },

    async execute(given, call) {
      const { step, scope, idempotencyKey, abort, note } = call;
      const context = textOf(given);
      if (model !== STUB_MODEL)
        return meter.call(call, { model, agent, context, idempotencyKey, signal: abort.signal, note });
      const { plan, node, before } = scope.viewpoint;
      const label = stubLabel(plan, node);
      return {
        kind: "output",
        output: label ?? stubReply({ agent, context, stepId: step.id, priorSteps: before.outputCount }),
      };
    },
  };
}
