import { anyJson, approvalResponse, REQUEST_BODIES, runReceipt } from "@drover/spec";
import { z } from "zod";
import { awaitRun } from "../waiting.ts";
import { idParams, refusals, wait, type Routes } from "./common.ts";

export const runControlRoutes: Routes = (app, services, done) => {
  const { desk } = services;
  const schema = { params: idParams, response: { 200: runReceipt, ...refusals } };

  app.post("/runs/:id/cancel", { schema: { summary: "Cancel a run and abort its calls", ...schema } }, ({ params }) =>
    desk.cancel(params.id),
  );

  app.post(
    "/runs/:id/redrive",
    {
      schema: {
        summary: "Go on with a failed or cancelled run from where it stopped",
        body: REQUEST_BODIES.resume,
        ...schema,
      },
    },
    ({ params, body }) => desk.redrive(params.id, body),
  );

  app.post(
    "/runs/:id/approve/:key",
    {
      schema: {
        summary: "Answer a request for approval",
        params: idParams.extend({ key: z.string() }),
        querystring: z.strictObject({ wait }),
        body: z.strictObject({ approved: z.boolean(), data: anyJson.optional(), interrupt_id: z.string().nullish() }),
        response: { 200: approvalResponse, ...refusals },
      },
    },
    async ({ params, query, body }, reply) => {
      const { approved, data = null, interrupt_id: interruptId } = body;
      const answer = { approvalKey: params.key, approved, data, interruptId: interruptId ?? undefined };
      const receipt = await desk.approve(params.id, answer);
      const run = (await awaitRun(services, reply, receipt, query.wait)) ?? receipt;
      return { ...run, message: approved ? "The approval is recorded." : "The refusal is recorded." };
    },
  );

  done();
};
