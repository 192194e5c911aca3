import { z } from "zod";
import { anyDefinition, timestamp } from "./run.ts";

export const publishResponse = z.object({
  name: z.string(),
  version: z.string(),
  schema_hash: z.string(),
  published_at: timestamp,
});
export type PublishResponse = z.infer<typeof publishResponse>;

export const versionResponse = publishResponse.extend({
  published_by: z.string().optional(),
  definition: anyDefinition,
});
export type VersionResponse = z.infer<typeof versionResponse>;
