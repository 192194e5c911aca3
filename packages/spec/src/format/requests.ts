import * as z from "zod";
import { isJsonObject } from "../json.ts";
import { batchOptionFields, budgetSchema } from "./batch-options.ts";
import { listOf } from "./collections.ts";
import { execConfigSchema } from "./exec-config.ts";
import { atLeastOneOf, atMostOneOf, fields, keyRule, section } from "./section.ts";
import { columnText, guarded, json, jsonObject, nonBlank, refused } from "./values.ts";
import { workflowNameSchema } from "./workflow.ts";

const workflowRefSchema = section(fields({ name: workflowNameSchema, version: columnText(256).default("*") }));

export type WorkflowRef = z.output<typeof workflowRefSchema>;

const unsupported = (key: string) => refused(`Drover does not support "${key}". Remove it.`);

// `workflow`, `definition` and `agents` are read apart from the rest of a request, so that the reading can be cached.
export const submissionFields = {
  workflow: json.optional(),
  agents: json.optional(),
  workflow_ref: workflowRefSchema.optional(),
  exec_config: execConfigSchema.optional(),
  flow: unsupported("flow"),
  webhook_url: unsupported("webhook_url"),
};

export const runFields = {
  ...submissionFields,
  budget: budgetSchema.optional(),
  input: nonBlank,
  state: jsonObject.optional(),
  metadata: jsonObject.optional(),
};

export const publishFields = {
  workflow: json.optional(),
  definition: json.optional(),
  agents: json.optional(),
  published_by: columnText(256).optional(),
};

export const fileFields = { ...runFields, ...publishFields, input: nonBlank.optional() };

/** A `flow` has been refused already, and is not also reported as a missing workflow. */
const hasWorkflow = keyRule(({ workflow, workflow_ref, flow }) => {
  if ((workflow ?? workflow_ref ?? flow) !== undefined) return undefined;
  return { path: ["workflow"], message: '"workflow" is missing. Add it, or "workflow_ref".' };
});

const referenceBringsNoAgents = keyRule(({ workflow, workflow_ref, agents }) => {
  if (workflow !== undefined || workflow_ref === undefined || agents === undefined) return undefined;
  return { path: ["agents"], message: 'A published workflow brings its own agents. Remove "agents".' };
});

const stateIsGivenOnce = keyRule(({ state, exec_config }) => {
  if (state === undefined || !isJsonObject(exec_config) || exec_config.initial_state === undefined) return undefined;
  return { path: ["state"], message: '"state" and "exec_config.initial_state" are the same thing. Keep one of them.' };
});

const namesOneWorkflow = [hasWorkflow, atMostOneOf("workflow", "workflow_ref"), referenceBringsNoAgents];

export const runRequestSchema = section(fields(runFields).check(...namesOneWorkflow, stateIsGivenOnce));

export const batchRequestSchema = section(
  fields({
    ...submissionFields,
    ...batchOptionFields,
    items: guarded(
      (items): items is unknown[] => Array.isArray(items) && items.length > 0,
      'Expected a list of at least one item, such as [{"input": "..."}].',
    ),
  }).check(...namesOneWorkflow),
);

/** What comes with a file of items. */
export const uploadRequestSchema = section(
  fields({ ...submissionFields, ...batchOptionFields }).check(...namesOneWorkflow),
);

const numericId = z
  .number()
  .refine((id) => Math.abs(id) <= Number.MAX_SAFE_INTEGER, "A number this large loses digits. Write it as a string.");

export const batchItemSchema = section(
  fields({
    id: z.union([columnText(512), numericId]).optional(),
    input: nonBlank,
    state: jsonObject.optional(),
  }),
);

export const resumeRequestSchema = section(fields({ budget: budgetSchema.optional() }));

const correctionSchema = section(
  fields({ id: z.union([columnText(512), numericId]), input: nonBlank.optional(), state: jsonObject.optional() }),
);

export const redriveFields = {
  ...submissionFields,
  error_code: columnText(256).optional().describe("Only the items that failed with this code"),
  items: listOf(correctionSchema).optional().describe("Only these items, afresh. What is left out stays as it was"),
};

const configNeedsWorkflow = keyRule(({ workflow, workflow_ref, exec_config, agents }) => {
  if ((workflow ?? workflow_ref) !== undefined || (exec_config ?? agents) === undefined) return undefined;
  const key = exec_config === undefined ? "agents" : "exec_config";
  return { path: [key], message: `"${key}" goes with a workflow. Add "workflow" or "workflow_ref", or remove it.` };
});

export const redriveRequestSchema = section(
  fields(redriveFields).check(atMostOneOf("workflow", "workflow_ref"), referenceBringsNoAgents, configNeedsWorkflow),
);

export const publishRequestSchema = section(
  fields(publishFields).check(atLeastOneOf("workflow", "definition"), atMostOneOf("workflow", "definition")),
);

export const envelopeFileSchema = section(
  fields(fileFields).check(
    atMostOneOf("workflow", "definition", "workflow_ref"),
    referenceBringsNoAgents,
    stateIsGivenOnce,
  ),
);
