import { z } from "zod";
import type { ErrorCode } from "../errors.ts";
import type { Definition } from "../format/workflow.ts";
import type { Json, JsonObject } from "../json.ts";

export const RUN_STATUSES = [
  "Pending",
  "Running",
  "Retrying",
  "Interrupted",
  "Completed",
  "Failed",
  "Cancelled",
] as const;
export type RunStatus = (typeof RUN_STATUSES)[number];

export function hasEnded(status: RunStatus): boolean {
  return status === "Completed" || status === "Failed" || status === "Cancelled";
}

/** Ended or paused: nothing more happens until somebody acts, so a wait is over. */
export function hasSettled(status: RunStatus): boolean {
  return hasEnded(status) || status === "Interrupted";
}

// These describe a value no further than a reader needs: a later release may add an error code.
/* oxlint-disable typescript/no-unsafe-type-assertion */
export const anyJson = z.unknown() as z.ZodType<Json>;
export const anyJsonObject = z.record(z.string(), anyJson) as z.ZodType<JsonObject>;
export const errorCode = z.string() as z.ZodType<ErrorCode>;
export const anyDefinition = z.looseObject({
  workflow: anyJsonObject,
  agents: z.array(anyJsonObject),
}) as z.ZodType as z.ZodType<Definition>;
/* oxlint-enable typescript/no-unsafe-type-assertion */
export const timestamp = z.iso.datetime({ offset: true });

export const usageResponse = z.object({
  prompt_tokens: z.number(),
  completion_tokens: z.number(),
  cost_usd: z.number().nullable().describe("Null when tokens were spent on a model with no known price"),
});
export type UsageResponse = z.infer<typeof usageResponse>;

export const runError = z.object({
  code: errorCode,
  message: z.string(),
  step_id: z.string().optional(),
  node_id: z.string().optional(),
});
export type RunError = z.infer<typeof runError>;

export const runReceipt = z.object({ run_id: z.uuid(), trace_id: z.uuid(), status: z.enum(RUN_STATUSES) });
export type RunReceipt = z.infer<typeof runReceipt>;

export const runSummary = runReceipt.extend({
  workflow_name: z.string(),
  workflow_version: z.string().optional(),
  batch_id: z.uuid().optional(),
  created_at: timestamp,
  completed_at: timestamp.optional(),
  simulated: z.literal(true).optional().describe("The stub model or a test stub stands in for some step"),
  metadata: anyJsonObject.optional(),
  usage: usageResponse,
  error: runError.optional(),
});
export type RunSummary = z.infer<typeof runSummary>;

export const interrupt = z.object({
  id: z.string(),
  approval_key: z.string(),
  step_id: z.string(),
  step_index: z.number(),
  expires_at: timestamp,
  output: anyJson.optional().describe("What the step produced, when it pauses after running"),
  args: anyJson.optional().describe("What the step will be given, when it pauses before running"),
});
export type Interrupt = z.infer<typeof interrupt>;

export const traceEvent = z.object({
  trace_id: z.uuid(),
  timestamp,
  sequence: z.number(),
  kind: z.object({ kind: z.string(), run_id: z.uuid() }).catchall(anyJson),
});
export type TraceEvent = z.infer<typeof traceEvent>;

export const runResponse = runSummary.extend({
  result: z
    .object({
      output: z.string().describe("Text, or JSON text for any other value"),
      state: anyJsonObject,
      step_outputs: anyJsonObject.describe("Each step's latest output, by step id"),
      step_outputs_omitted: z.array(z.string()).optional().describe("Steps whose outputs did not fit; see `/steps`"),
      step_count: z.number(),
    })
    .optional(),
  interrupt: interrupt.optional().describe("The first of `interrupts`"),
  interrupts: z.array(interrupt).optional(),
  trace: z.array(traceEvent).optional(),
});
export type RunResponse = z.infer<typeof runResponse>;

export const runPage = z.object({ runs: z.array(runSummary), next_cursor: z.string().nullable() });
export type RunPage = z.infer<typeof runPage>;

export const approvalResponse = runReceipt.extend({ message: z.string() });
export type ApprovalResponse = z.infer<typeof approvalResponse>;
