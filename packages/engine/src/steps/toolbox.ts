import { DroverError, pointer, type JsonObject } from "@drover/spec";
import type { ValidateFunction } from "ajv";
import type { Config, Tool } from "../settings/index.ts";

export type Toolbox = ReadonlyMap<string, Tool & { accepts: ValidateFunction | undefined }>;

/** Compiles every tool's schema, so that a wrong one stops the worker at its start and fails no run. */
export async function openToolbox({ tools }: Config): Promise<Toolbox> {
  const entries = Object.entries(tools).map(async ([name, tool]) => {
    return [name, { ...tool, accepts: tool.inputSchema && (await compileSchema(name, tool.inputSchema)) }] as const;
  });
  return new Map(await Promise.all(entries));
}

async function compileSchema(toolName: string, schema: JsonObject): Promise<ValidateFunction> {
  const isDraft7 = typeof schema.$schema === "string" && schema.$schema.includes("draft-07");
  const Validator = isDraft7 ? (await import("ajv")).Ajv : (await import("ajv/dist/2020.js")).Ajv2020;
  try {
    return new Validator({ strict: false, validateFormats: false }).compile(schema);
  } catch (error) {
    const problem = { path: pointer("tools", toolName, "inputSchema"), message: String(error) };
    throw new DroverError("InvalidSettings", `The inputSchema of the tool "${toolName}" is not a JSON Schema.`, [
      problem,
    ]);
  }
}
