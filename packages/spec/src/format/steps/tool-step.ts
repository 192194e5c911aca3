import * as z from "zod";
import { fields } from "../section.ts";
import { json, nonBlank } from "../values.ts";
import { commonStepFields, type StepIdentity } from "./common.ts";

export const toolStep = {
  schema: fields({
    type: z.literal("tool"),
    tool: nonBlank,
    args: json.default(() => ({})),
    ...commonStepFields,
  }),
  templates: ["args"],
};

export type ToolStep = z.output<typeof toolStep.schema> & StepIdentity;
