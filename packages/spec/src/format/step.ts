import type * as z from "zod";
import { variants } from "./section.ts";
import { agentStep } from "./steps/agent-step.ts";
import type { StepIdentity } from "./steps/common.ts";
import { toolStep } from "./steps/tool-step.ts";

export const stepSchema = variants("type", [agentStep.schema, toolStep.schema]).meta({ id: "Step" });

/** The keys of a step whose values may hold `{{ expression }}`. */
export const TEMPLATE_KEYS = [...agentStep.templates, ...toolStep.templates];

export type WrittenStep = z.output<typeof stepSchema>;
export type Step = WrittenStep & StepIdentity;
