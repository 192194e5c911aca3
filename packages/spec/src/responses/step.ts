import { z } from "zod";
import { anyJson, errorCode, timestamp, traceEvent, usageResponse } from "./run.ts";

const stepStatus = z.enum(["InProgress", "Completed", "Failed", "Skipped", "Cancelled"]);

const stepPlace = z.object({
  step_index: z.number(),
  step_id: z.string(),
  node_id: z.string(),
  task_id: z.string(),
  status: stepStatus,
  attempts: z.number(),
  started_at: timestamp,
  completed_at: timestamp.nullable(),
  duration_ms: z.number().nullable(),
});
export type StepPlace = z.infer<typeof stepPlace>;

export const stepResponse = stepPlace.extend({
  fallback_step_id: z.string().optional().describe("The step that stood in for this one"),
  output: anyJson.optional(),
  error: z.object({ code: errorCode, message: z.string() }).optional(),
  usage: usageResponse,
});
export type StepResponse = z.infer<typeof stepResponse>;

export const stepPage = z.object({ steps: z.array(stepResponse), next_cursor: z.string().nullable() });
export type StepPage = z.infer<typeof stepPage>;

const tokens = z.object({ prompt_tokens: z.number(), completion_tokens: z.number(), total_tokens: z.number() });
export type Tokens = z.infer<typeof tokens>;

const traceStep = stepPlace.extend({
  agent_name: z.string(),
  agent_role: z.string(),
  tokens,
  cost_usd: z.number().nullable(),
  tool_calls: z.array(
    z.object({
      tool_name: z.string(),
      status: z.enum(["Success", "Failed"]),
      duration_ms: z.number(),
      input_schema_hash: z.string(),
      output_size_bytes: z.number().nullable(),
      error_code: z.string().nullable(),
    }),
  ),
  memory_operations: z.array(anyJson),
  error: z.object({ error_code: errorCode, message: z.string() }).nullable(),
});
export type TraceStep = z.infer<typeof traceStep>;

export const traceResponse = z.object({
  run_id: z.uuid(),
  workflow_name: z.string(),
  status: z.enum(["Completed", "Failed", "Partial"]),
  started_at: timestamp,
  completed_at: timestamp.nullable(),
  duration_ms: z.number().nullable(),
  total_tokens: tokens,
  cost_usd: z.number().nullable(),
  steps: z.array(traceStep),
  events: z.array(traceEvent),
  is_complete: z.boolean(),
  events_dropped: z.number(),
});
export type TraceResponse = z.infer<typeof traceResponse>;
