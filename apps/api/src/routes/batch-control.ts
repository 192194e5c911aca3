import { batchFailures, batchResponse, REQUEST_BODIES } from "@drover/spec";
import { idParams, refusals, type Routes } from "./common.ts";

export const batchControlRoutes: Routes = (app, { desk }, done) => {
  const schema = { params: idParams, response: { 200: batchResponse, ...refusals } };

  app.post(
    "/batches/:id/pause",
    { schema: { summary: "Start no more steps. Those under way finish", ...schema } },
    ({ params }) => desk.pauseBatch(params.id),
  );

  app.post(
    "/batches/:id/resume",
    { schema: { summary: "Go on, under a new budget if one is given", body: REQUEST_BODIES.resume, ...schema } },
    ({ params, body }) => desk.resumeBatch(params.id, body),
  );

  app.post(
    "/batches/:id/cancel",
    { schema: { summary: "Cancel every run that has not ended", ...schema } },
    ({ params }) => desk.cancelBatch(params.id),
  );

  app.get(
    "/batches/:id/failures",
    {
      schema: {
        summary: "Count the failed items by cause",
        params: idParams,
        response: { 200: batchFailures, ...refusals },
      },
    },
    ({ params }) => desk.batchFailures(params.id),
  );

  done();
};
