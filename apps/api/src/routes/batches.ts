import { Readable } from "node:stream";
import {
  batchReceipt,
  batchResponse,
  batchResult,
  REQUEST_BODIES,
  type BatchResult,
  type RunStatus,
} from "@drover/spec";
import { z } from "zod";
import { ADMIN_KEY_ID } from "../authenticate.ts";
import { idempotencyHeaders, idParams, refusals, status, wait, type Routes } from "./common.ts";

const JSON_LINES = "application/x-ndjson";

/** Documented as one line, and sent as a stream of them. */
const resultLines: z.ZodType = batchResult;

export const batchRoutes: Routes = (app, { desk, waits }, done) => {
  app.post(
    "/batches",
    {
      schema: {
        summary: "Start one run for each item, all or none",
        headers: idempotencyHeaders,
        querystring: z.strictObject({}),
        body: REQUEST_BODIES.batch,
        response: { 200: batchReceipt, 201: batchReceipt, ...refusals },
      },
    },
    async ({ headers, body }, reply) => {
      const idempotencyKey = headers["idempotency-key"];
      const { receipt, isRepeat } = await desk.submitBatch({ keyId: ADMIN_KEY_ID, idempotencyKey, body });
      reply.code(isRepeat ? 200 : 201).header("location", `/v1/batches/${receipt.batch_id}`);
      return receipt;
    },
  );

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
        summary: "Stream each item's result as a line of JSON, in input order",
        params: idParams,
        querystring: z.strictObject({ status }),
        response: { 200: { content: { [JSON_LINES]: { schema: resultLines } } }, ...refusals },
      },
    },
    async ({ params, query }, reply) => {
      const lines = linesOf(await desk.batchResults(params.id), query.status);
      return reply.type(JSON_LINES).send(Readable.from(lines, { objectMode: false }));
    },
  );

  done();
};

async function* linesOf(pages: AsyncIterable<BatchResult[]>, only: RunStatus | undefined): AsyncIterable<string> {
  for await (const page of pages) {
    const wanted = page.filter((result) => only === undefined || result.status === only);
    if (wanted.length > 0) yield wanted.map((result) => `${JSON.stringify(result)}\n`).join("");
  }
}
