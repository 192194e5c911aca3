import { batchReceipt, batchRedriven, DroverError, REQUEST_BODIES } from "@drover/spec";
import { ADMIN_KEY_ID } from "../authenticate.ts";
import { redriveQuery, refuseQuery, submitQuery } from "../uploads/query.ts";
import { acceptUploads, isUpload, receiveUpload } from "../uploads/receive.ts";
import { idempotencyHeaders, idParams, refusals, type Routes } from "./common.ts";

const description =
  "Besides JSON, the body may be a file of items (`text/csv`, `text/tab-separated-values`, `application/x-ndjson` or " +
  "`application/jsonl`), or `multipart/form-data` with the JSON, less its items, in a part `request` and then the file " +
  "in a part `items`. The query parameters go with a file.";

/** The routes that take items, in JSON or as a file. */
export const batchItemRoutes: Routes = (app, { desk, settings }, done) => {
  acceptUploads(app);

  app.post(
    "/batches",
    {
      schema: {
        summary: "Start one run for each item, all or none",
        description,
        headers: idempotencyHeaders,
        querystring: submitQuery,
        body: REQUEST_BODIES.batch,
        response: { 200: batchReceipt, 201: batchReceipt, ...refusals },
      },
    },
    async (request, reply) => {
      const { headers, query } = request;
      const sender = { keyId: ADMIN_KEY_ID, idempotencyKey: headers["idempotency-key"] };
      if (!isUpload(request)) refuseQuery(query);
      const { receipt, isRepeat } = await (isUpload(request)
        ? receiveUpload(reply, query, settings, (body, items) => {
            if (query.workflow !== undefined || request.isMultipart())
              return desk.submitUpload({ ...sender, body }, items);
            throw new DroverError("InvalidRequest", "A file of items needs a workflow. Add ?workflow=NAME@RANGE.");
          })
        : desk.submitBatch({ ...sender, body: request.body }));
      reply.code(isRepeat ? 200 : 201).header("location", `/v1/batches/${receipt.batch_id}`);
      return receipt;
    },
  );

  app.post(
    "/batches/:id/redrive",
    {
      schema: {
        summary: "Take up failed items from their failed steps, or afresh with corrections or another workflow",
        description,
        params: idParams,
        querystring: redriveQuery,
        body: REQUEST_BODIES.redrive,
        response: { 200: batchRedriven, ...refusals },
      },
    },
    (request, reply) => {
      const { params, query } = request;
      if (isUpload(request)) {
        return receiveUpload(reply, query, settings, (body, items) => desk.redriveWithUpload(params.id, body, items));
      }
      refuseQuery(query);
      return desk.redriveBatch(params.id, request.body);
    },
  );

  done();
};
