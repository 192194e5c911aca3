import * as z from "zod";
import { isJsonObject, type JsonObject } from "../json.ts";
import { quote } from "../wording.ts";
import { listOf } from "./collections.ts";
import { memorySchema, type MemoryConfig } from "./memory.ts";
import { modelCallFields, modelSchema, providerSchema, type ModelParams } from "./model.ts";
import { atMostOneOf, fields, keyRule, section, withoutAbsent } from "./section.ts";
import { count, jsonSchema, nonBlank } from "./values.ts";

const contextSchema = section(
  fields({
    include_prior_steps: z
      .union([z.enum(["all", "last", "none"]), z.boolean().transform((include) => (include ? "all" : "none"))])
      .default("all"),
    include_run_input: z.boolean().default(true),
    max_prior_step_chars: count.default(4096),
  }),
);

const toolSchema = section(
  fields({ name: nonBlank, input_schema: jsonSchema, permissions: listOf(nonBlank).optional() }),
);

const toolExecutionSchema = section(
  fields({
    mode: z.enum(["llm_select", "legacy_eager"]).default("llm_select"),
    max_iterations: count.transform((rounds) => Math.min(Math.max(rounds, 1), 20)).prefault(5),
  }),
);

export type ContextPolicy = z.output<typeof contextSchema>;
export type AgentTool = z.output<typeof toolSchema>;
export type ToolExecution = z.output<typeof toolExecutionSchema>;

export interface Agent {
  id: string;
  name: string;
  role: string;
  instructions: string;
  /** "provider/model" or "stub". The model's own name may hold further slashes. */
  model?: string;
  api_key_env?: string;
  params?: ModelParams;
  context: ContextPolicy;
  tools?: AgentTool[];
  tool_execution?: ToolExecution;
  memory_config?: MemoryConfig;
  output_schema?: JsonObject | boolean;
}

function notAlsoInProvider(key: string) {
  return keyRule(({ provider, [key]: own }) => {
    if (own === undefined || !isJsonObject(provider) || provider[key] === undefined) return undefined;
    return { path: [key], message: `${quote(key)} is also given inside "provider". Keep one of them.` };
  });
}

export const agentSchema = section(
  fields({
    id: nonBlank,
    name: z.string().optional(),
    role: z.string().optional(),
    instructions: z.string(),
    model: modelSchema.optional(),
    provider: providerSchema.optional(),
    ...modelCallFields,
    context: contextSchema.prefault({}),
    tools: listOf(toolSchema).optional(),
    tool_execution: toolExecutionSchema.optional(),
    memory_config: memorySchema.optional(),
    output_schema: jsonSchema.optional(),
  }).check(atMostOneOf("model", "provider"), notAlsoInProvider("api_key_env"), notAlsoInProvider("params")),
)
  .transform(({ id, name = id, role = name, provider, ...written }): Agent => {
    // The provider's annotations go last, where a second reading puts them, and yield to the agent's own.
    const { model, api_key_env, params, ...rest } = Object.assign({ ...written }, provider, written);
    // ArcFlow requires `api_key_env`, so its documents write "" where there is no key.
    return withoutAbsent({ id, name, role, model, api_key_env: api_key_env || undefined, params, ...rest });
  })
  .meta({ id: "Agent" });
