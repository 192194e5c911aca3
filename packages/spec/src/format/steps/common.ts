import * as z from "zod";
import { retryPolicySchema } from "../retry-policy.ts";
import { fields, section } from "../section.ts";
import { count, durationSeconds, nonBlank, writePath } from "../values.ts";

/** It is answered as a segment of a URL. A key that none can carry would leave its run waiting until it expired. */
const approvalKey = nonBlank
  .max(256)
  .refine(
    (key) => key.isWellFormed() && key !== "." && key !== "..",
    'A URL cannot carry ".", ".." or a lone surrogate. Choose another key.',
  );

const hitlSchema = section(
  fields({
    approval_key: approvalKey,
    timeout_seconds: durationSeconds.default(3600),
    interrupt: z.boolean().default(true),
    when: z.enum(["before", "after"]).optional(),
    on_reject: z.enum(["fail", "skip"]).default("fail"),
  }),
).meta({ id: "Hitl" });

export type Hitl = z.output<typeof hitlSchema>;

/** The fields that a step of any type may have. */
export const commonStepFields = {
  id: nonBlank.optional(),
  order: count.optional(),
  timeout_seconds: durationSeconds.optional(),
  retry_policy: retryPolicySchema.optional(),
  fallback_step_id: nonBlank.optional(),
  standby: z.boolean().optional(),
  hitl: hitlSchema.optional(),
  save_as: writePath.optional(),
};

/** What a step always has once its workflow has been read. */
export interface StepIdentity {
  id: string;
  order: number;
}
