import { REQUEST_BODIES, runPage, runReceipt, runResponse, stepPage, traceResponse } from "@drover/spec";
import { z } from "zod";
import { ADMIN_KEY_ID } from "../authenticate.ts";
import { awaitRun } from "../waiting.ts";
import { id, idempotencyHeaders, idParams, limit, name, refusals, status, wait, type Routes } from "./common.ts";

const receiptOrRun = z.union([runResponse, runReceipt]);

export const runRoutes: Routes = (app, services, done) => {
  const { desk, waits } = services;

  app.post(
    "/runs",
    {
      schema: {
        summary: "Start a run. A repeat under the same idempotency key gets 200 and the first run",
        headers: idempotencyHeaders,
        querystring: z.strictObject({ wait }),
        body: REQUEST_BODIES.run,
        response: { 200: receiptOrRun, 201: receiptOrRun, ...refusals },
      },
    },
    async ({ headers, query, body }, reply) => {
      const idempotencyKey = headers["idempotency-key"];
      const { receipt, isRepeat } = await desk.submitRun({ keyId: ADMIN_KEY_ID, idempotencyKey, body });
      reply.code(isRepeat ? 200 : 201).header("location", `/v1/runs/${receipt.run_id}`);
      return (await awaitRun(services, reply, receipt, query.wait)) ?? receipt;
    },
  );

  app.get(
    "/runs",
    {
      schema: {
        summary: "List runs, newest first",
        querystring: z.strictObject({
          status,
          workflow: name.optional(),
          batch_id: id.optional(),
          cursor: id.optional(),
          limit,
        }),
        response: { 200: runPage, ...refusals },
      },
    },
    ({ query }) => {
      const { workflow: workflowName, batch_id: batchId, cursor: before } = query;
      return desk.runs({ status: query.status, limit: query.limit, workflowName, batchId, before });
    },
  );

  app.get(
    "/runs/:id",
    {
      schema: {
        summary: "Get a run",
        params: idParams,
        querystring: z.strictObject({ wait, include: z.literal("trace").optional() }),
        response: { 200: runResponse, ...refusals },
      },
    },
    ({ params, query }, reply) => desk.run(params.id, waits(reply, query.wait), query.include === "trace"),
  );

  app.get(
    "/runs/:id/steps",
    {
      schema: {
        summary: "List a run's steps with their outputs",
        params: idParams,
        querystring: z.strictObject({
          cursor: z.coerce.number().int().min(0).default(0),
          limit: limit.unwrap().default(1000),
        }),
        response: { 200: stepPage, ...refusals },
      },
    },
    ({ params, query }) => desk.steps(params.id, query.cursor, query.limit),
  );

  app.get(
    "/runs/:id/trace",
    { schema: { summary: "Get a run's trace", params: idParams, response: { 200: traceResponse, ...refusals } } },
    ({ params }) => desk.trace(params.id),
  );

  done();
};
