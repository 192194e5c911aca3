import * as z from "zod";
import { atLeastOneOf, fields, section } from "./section.ts";

const positive = z.int().min(1);
const upToABillion = positive.max(1_000_000_000);

export const budgetSchema = section(
  fields({ max_cost_usd: z.number().positive().optional(), max_tokens: positive.optional() }).check(
    atLeastOneOf("max_cost_usd", "max_tokens"),
  ),
);

export type Budget = z.output<typeof budgetSchema>;

export const batchOptionFields = {
  budget: budgetSchema.optional(),
  sample: upToABillion.optional().describe("Runs this many items, then pauses with a forecast"),
  priority: positive.max(100).optional().describe("The batch's weight when capacity is shared; 1 by default"),
  concurrency: upToABillion.optional().describe("The most runs of the batch that are under way at once"),
};

export type BatchOptions = z.output<z.ZodObject<typeof batchOptionFields>>;
