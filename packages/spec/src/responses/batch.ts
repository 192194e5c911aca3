import { z } from "zod";
import { RUN_STATUSES, runError, timestamp, usageResponse } from "./run.ts";

export const batchReceipt = z.object({ batch_id: z.uuid(), total: z.number() });
export type BatchReceipt = z.infer<typeof batchReceipt>;

export const batchResponse = batchReceipt.extend({
  workflow_name: z.string(),
  status: z.enum(["Running", "Completed"]).describe("`Completed` once every run has ended, whether well or not"),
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
