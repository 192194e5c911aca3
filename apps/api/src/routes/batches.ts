import { Readable } from "node:stream";
import { batchResponse, batchResult } from "@drover/spec";
import { z } from "zod";
import { delimiter } from "../uploads/query.ts";
import { idParams, refusals, status, wait, type Routes } from "./common.ts";

const JSON_LINES = "application/x-ndjson";

/** Documented as one line or as text, and sent as a stream. */
const resultLines: z.ZodType = batchResult;
const resultSheet: z.ZodType = z.string();

export const batchRoutes: Routes = (app, { desk, waits }, done) => {
  app.get(
    "/batches/:id",
    {
      schema: {
        summary: "Get a batch's progress and usage",
        params: idParams,
        querystring: z.strictObject({ wait }),
        response: { 200: batchResponse, ...refusals },
      },
    },
    ({ params, query }, reply) => desk.batch(params.id, waits(reply, query.wait)),
  );

  app.get(
    "/batches/:id/results",
    {
      schema: {
        summary: "Stream the results in input order: a line of JSON each, or the items' rows with their outputs as CSV",
        params: idParams,
        querystring: z.strictObject({ status, format: z.enum(["jsonl", "csv"]).default("jsonl"), delimiter }),
        response: {
          200: { content: { [JSON_LINES]: { schema: resultLines }, "text/csv": { schema: resultSheet } } },
          ...refusals,
        },
      },
    },
    async ({ params, query }, reply) => {
      const text = await desk.exportBatch(params.id, query);
      const type = query.format === "csv" ? "text/csv; charset=utf-8" : JSON_LINES;
      return reply.type(type).send(Readable.from(text, { objectMode: false }));
    },
  );

  done();
};
