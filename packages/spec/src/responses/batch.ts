import { z } from "zod";
import { errorCode, RUN_STATUSES, runError, timestamp, usageResponse } from "./run.ts";

export const batchReceipt = z.object({ batch_id: z.uuid(), total: z.number() });
export type BatchReceipt = z.infer<typeof batchReceipt>;

export const PAUSE_CAUSES = ["request", "budget", "sample", "failures"] as const;
export type PauseCause = (typeof PAUSE_CAUSES)[number];

const forecast = z.object({
  sampled: z.number(),
  remaining: z.number(),
  cost_usd: z.number().nullable(),
  tokens: z.number(),
  duration_seconds: z.number(),
  failure_rate: z.number(),
});
export type Forecast = z.infer<typeof forecast>;

export const batchResponse = batchReceipt.extend({
  workflow_name: z.string(),
  status: z
    .enum(["Running", "Paused", "Completed", "Cancelled"])
    .describe("`Completed` once every run has ended, whether well or not"),
  pause_cause: z.enum(PAUSE_CAUSES).optional(),
  hold_reason: z.string().optional().describe("Why the batch is paused, or held through an outage"),
  waiting_reason: z.string().optional().describe("What slows or stalls a batch that is not held"),
  priority: z.number(),
  concurrency: z.number().optional(),
  sample: z.number().optional(),
  forecast: forecast.optional().describe("For the items that were left when the sample ended"),
  budget: z
    .object({
      max_cost_usd: z.number().optional(),
      max_tokens: z.number().optional(),
      spent_cost_usd: z.number().describe("Includes the most that calls cut off by a crash or a timeout can have cost"),
      spent_tokens: z.number(),
    })
    .optional(),
  created_at: timestamp,
  simulated: z.literal(true).optional(),
  counts: z.object({
    pending: z.number(),
    running: z.number(),
    interrupted: z.number(),
    completed: z.number(),
    failed: z.number(),
    cancelled: z.number(),
  }),
  usage: usageResponse,
});
export type BatchResponse = z.infer<typeof batchResponse>;

export const batchResult = z.object({
  id: z.string().describe("The item's id, or its position counted from 1"),
  run_id: z.uuid(),
  status: z.enum(RUN_STATUSES),
  output: z.string().nullable(),
  error: runError.nullable(),
});
export type BatchResult = z.infer<typeof batchResult>;

export const batchFailures = z.object({
  failures: z.array(
    z.object({
      code: errorCode,
      count: z.number(),
      example: z.object({ id: z.string(), run_id: z.uuid(), error: runError }),
    }),
  ),
});
export type BatchFailures = z.infer<typeof batchFailures>;

export const batchRedriven = batchResponse.extend({ redriven: z.number() });
export type BatchRedriven = z.infer<typeof batchRedriven>;
