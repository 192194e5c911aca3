import * as z from "zod";
import { fields } from "../section.ts";
import { nonBlank } from "../values.ts";
import { commonStepFields, type StepIdentity } from "./common.ts";

export const agentStep = {
  schema: fields({
    type: z.literal("agent").default("agent"),
    agent_id: nonBlank,
    prompt: z.string().optional(),
    ...commonStepFields,
  }),
  templates: ["prompt"],
};

export type AgentStep = z.output<typeof agentStep.schema> & StepIdentity;
