import { z } from "zod";

export const probeResponse = z.object({
  status: z.enum(["ok", "ready", "degraded"]),
  version: z.string(),
  reason: z.string().optional(),
});
export type ProbeResponse = z.infer<typeof probeResponse>;
