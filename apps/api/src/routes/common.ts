import type { Desk, Settings } from "@drover/engine";
import { errorResponse, isStorableText, RUN_STATUSES } from "@drover/spec";
import type { FastifyPluginCallbackZod } from "fastify-type-provider-zod";
import { z } from "zod";
import type { Waits } from "../waiting.ts";

export type Routes = FastifyPluginCallbackZod<{ desk: Desk; waits: Waits; settings: Settings }>;

const MAX_WAIT_SECONDS = 3600;

export const refusals = { "4xx": errorResponse, "5xx": errorResponse };

/** Text that goes into a column or a query as it is. */
export const name = z.string().max(256).regex(/\S/, "Must not be blank").refine(isStorableText, "Must not hold U+0000");

export const id = z.guid("Must be a UUID").toLowerCase();

/** Anything that is not a UUID names nothing, which is a 404 like any other. */
export const idParams = z.object({ id: z.string().toLowerCase() });

export const wait = z.coerce
  .number()
  .min(0)
  .max(MAX_WAIT_SECONDS)
  .optional()
  .describe("Holds the answer for up to this many seconds, until the end or a pause");

export const status = z
  .string()
  .transform((text) => text.charAt(0).toUpperCase() + text.slice(1).toLowerCase())
  .pipe(z.enum(RUN_STATUSES))
  .optional()
  .describe(`One of ${RUN_STATUSES.join(", ")}`);

export const limit = z.coerce.number().int().min(1).max(1000).default(100);

export const idempotencyHeaders = z.looseObject({ "idempotency-key": name.optional() });
