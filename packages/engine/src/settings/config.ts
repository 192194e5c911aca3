import { type ProvidersConfig, providersSchema } from "@drover/agents";
import { isJsonObject, type Json, type JsonObject } from "@drover/spec";
import { z } from "zod";
import { modelName } from "./variables.ts";

export interface ToolContext {
  /** Aborts when the run is cancelled, the step times out or the worker gives the task up. */
  signal: AbortSignal;
  /** The same for every attempt at one task, and different for any other task. */
  idempotencyKey: string;
  runId: string;
}

export interface Tool {
  description?: string;
  inputSchema?: JsonObject;
  permissions: string[];
  handler: (args: Json, context: ToolContext) => unknown;
}

export interface Config {
  defaultModel?: string;
  providers: ProvidersConfig;
  /** Has no prototype, so a step that names the tool "constructor" finds nothing. */
  tools: Record<string, Tool>;
  grants: string[];
}

/** A misspelt key would silently switch something off, such as a tool's `permissions`. */
function strictObject<Shape extends z.ZodRawShape>(shape: Shape, expected: string) {
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === "unrecognized_keys"
        ? `has the unknown key "${issue.keys.join('", "')}"; the keys are ${Object.keys(shape).join(", ")}`
        : `must be ${expected}`,
  });
}

const permissions = z.array(z.string().min(1), "must be a list of permission names").default([]);

const tool = z.preprocess(
  (value) => (typeof value === "function" ? { handler: value } : value),
  strictObject(
    {
      description: z.string().optional(),
      inputSchema: z.custom<JsonObject>(isJsonObject, "must be a JSON Schema object").optional(),
      permissions,
      handler: z.custom<Tool["handler"]>((value) => typeof value === "function", "must be a function"),
    },
    "a function, or an object with a handler",
  ),
);

export const configSchema: z.ZodType<Config> = strictObject(
  {
    defaultModel: modelName.optional(),
    providers: providersSchema.prefault({}),
    tools: z.record(z.string(), tool, "must be an object of tools by name").default({}),
    grants: permissions,
    prompts: z.record(z.string(), z.string()).optional(),
    mcpServers: z
      .record(z.string(), z.unknown())
      .refine(
        (servers) => Object.keys(servers).length === 0,
        "MCP servers are not supported; define tools under `tools`",
      )
      .optional(),
    egress: strictObject({ allow: z.array(z.string()).optional() }, "an object").optional(),
  },
  "an object: write `export default { ... }`",
).transform(({ defaultModel, providers, tools, grants }) => {
  Object.setPrototypeOf(tools, null);
  return { defaultModel, providers, tools, grants };
});
