import * as z from "zod";
import { batchOptionFields } from "./format/batch-options.ts";
import {
  batchItemSchema,
  fileFields,
  publishFields,
  redriveFields,
  resumeRequestSchema,
  runFields,
  submissionFields,
} from "./format/requests.ts";
import { ANNOTATION_KEY, fields } from "./format/section.ts";
import { agentsSchema, workflowSchema } from "./format/workflow.ts";

type JsonSchema = z.core.JSONSchema.BaseSchema;

const OPTIONS = { target: "draft-7", io: "input", unrepresentable: "any", override } as const;

const inline = { workflow: workflowSchema.optional(), agents: agentsSchema.optional() };

/** The request bodies in full, with the options that turn them into JSON Schema. They describe, and do not validate. */
export const REQUEST_BODIES = {
  run: fields({ ...runFields, ...inline }),
  batch: fields({ ...submissionFields, ...batchOptionFields, ...inline, items: z.array(batchItemSchema).min(1) }),
  resume: resumeRequestSchema.optional(),
  redrive: fields({ ...redriveFields, ...inline }).optional(),
  publish: fields({ ...publishFields, ...inline, definition: workflowSchema.optional() }),
  options: { unrepresentable: "any", override },
} as const;

const envelope = fields({
  ...fileFields,
  ...inline,
  definition: workflowSchema.optional(),
}).meta({ id: "Envelope", anyOf: ["workflow", "definition", "workflow_ref"].map((key) => ({ required: [key] })) });

const fileSchema = z.union([envelope, workflowSchema]).meta({
  title: "Drover workflow file",
  description: "A workflow, alone or inside a run or publish request. `drover validate` also checks its references.",
});

/** The source of `workflow.schema.json`. */
export function workflowFileJsonSchema(): JsonSchema {
  return z.toJSONSchema(fileSchema, OPTIONS);
}

/** Says in JSON Schema what `section` and `dictionaryOf` do before zod sees a value. */
function override({ zodSchema, jsonSchema }: { zodSchema: z.core.$ZodType; jsonSchema: JsonSchema }): void {
  if (zodSchema instanceof z.ZodMap) {
    const { $schema: _, ...values } = z.toJSONSchema(zodSchema.valueType, OPTIONS);
    Object.assign(jsonSchema, { type: "object", additionalProperties: values });
  }
  if (zodSchema instanceof z.ZodObject) {
    const { properties = {}, required = [] } = jsonSchema;
    for (const [key, property] of Object.entries(properties)) {
      if (required.includes(key) || typeof property === "boolean") continue;
      properties[key] = { anyOf: [property, { type: "null" }] };
    }
    jsonSchema.patternProperties = { [ANNOTATION_KEY.source]: true };
    jsonSchema.additionalProperties = false;
  }
}
