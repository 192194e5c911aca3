import { z } from "zod";
import { errorCode } from "./run.ts";

export const errorResponse = z.object({
  error: z.object({
    code: errorCode,
    message: z.string(),
    details: z.array(z.object({ path: z.string(), message: z.string() })).optional(),
  }),
});
export type ErrorResponse = z.infer<typeof errorResponse>;
