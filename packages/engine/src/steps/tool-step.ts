import { inspect } from "node:util";
import { clipDetail, render, type Action, type Failure } from "@drover/core";
import { parseStored, type Json } from "@drover/spec";
import type { StepCall, StepResult, StepType } from "./step-type.ts";
import type { Toolbox } from "./toolbox.ts";

export function toolStep({ tool: name, args }: Extract<Action, { type: "tool" }>, toolbox: Toolbox): StepType {
  return {
    async resolve({ step, scope, note }) {
      const rendered = render(args, await scope.environment(step.reads, note));
      // The constant parts of the template belong to the plan, and a handler may change what it is given.
      return typeof rendered === "object" ? parseStored(JSON.stringify(rendered)) : (rendered ?? null);
    },

    async execute(given, call) {
      const tool = toolbox.get(name);
      if (!tool) return refusal("UnknownTool", `No worker that took the step has a tool named "${name}"`);
      if (tool.accepts && !tool.accepts(given)) {
        const { schemaPath = "", instancePath = "", message = "" } = tool.accepts.errors?.[0] ?? {};
        call.note("ToolInputValidationFailed", { violation_description: schemaPath });
        const summary = `The arguments do not fit the schema of the tool "${name}"`;
        return refusal("InvalidToolArguments", summary, `args${instancePath} ${message}`);
      }
      return call.timed(() => invoke(name, () => tool.handler(given, contextOf(call)), call));
    },
  };
}

function contextOf({ abort, idempotencyKey, runId }: StepCall) {
  return {
    get signal() {
      return abort.signal;
    },
    idempotencyKey,
    runId,
  };
}

async function invoke(name: string, handler: () => unknown, { note }: StepCall): Promise<StepResult> {
  const startedAt = Date.now();
  note("ToolCallStarted");
  const result = await Promise.resolve()
    .then(handler)
    .then(
      (value) => asOutput(name, value),
      (error: unknown): StepResult => {
        const summary = `The tool "${name}" threw`;
        const failure = {
          code: "ToolExecutionFailed",
          summary,
          detail: describe(error),
          recourse: { kind: "policy" },
        } as const;
        return { kind: "failure", failure };
      },
    );
  const fields = { duration_ms: Date.now() - startedAt };
  if (result.kind === "output") note("ToolCallCompleted", fields);
  else note("ToolCallFailed", { ...fields, failure_reason: "tool_failed", error_code: result.failure.code });
  return result;
}

/** The value as `JSON.stringify` sees it. Nothing becomes null. */
function asOutput(name: string, value: unknown): StepResult {
  try {
    const output: Json = typeof value === "string" ? value : parseStored(JSON.stringify(value) ?? "null");
    return { kind: "output", output };
  } catch (error) {
    return refusal("ToolExecutionFailed", `The tool "${name}" returned something that is not JSON`, describe(error));
  }
}

function refusal(code: Failure["code"], summary: string, detail?: string): StepResult {
  return { kind: "failure", failure: { code, summary, detail, recourse: { kind: "none" } } };
}

function describe(thrown: unknown): string {
  const said = thrown instanceof Error ? thrown.message : thrown;
  return clipDetail(typeof said === "string" ? said : inspect(said));
}
