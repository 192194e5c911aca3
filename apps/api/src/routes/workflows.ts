import { publishResponse, REQUEST_BODIES, versionResponse } from "@drover/spec";
import { z } from "zod";
import { name, refusals, type Routes } from "./common.ts";

const versionParams = z.object({ name, version: name });

export const workflowRoutes: Routes = (app, { desk: { registry } }, done) => {
  app.put(
    "/workflows/:name/versions/:version",
    {
      schema: {
        summary: "Publish a version. It never changes afterwards",
        params: versionParams,
        body: REQUEST_BODIES.publish,
        response: { 200: publishResponse, ...refusals },
      },
    },
    ({ params, body }) => registry.publish(params.name, params.version, body),
  );

  app.get(
    "/workflows/:name/versions/:version",
    { schema: { summary: "Get a version", params: versionParams, response: { 200: versionResponse, ...refusals } } },
    ({ params }) => registry.get(params.name, params.version),
  );

  app.get(
    "/workflows/:name/resolve",
    {
      schema: {
        summary: "Get the version that an alias names, or the highest in a range",
        params: z.object({ name }),
        querystring: z.strictObject({ range: name }),
        response: { 200: versionResponse, ...refusals },
      },
    },
    ({ params, query }) => registry.resolve(params.name, query.range),
  );

  app.post(
    "/workflows/:name/aliases/:alias",
    {
      schema: {
        summary: "Point an alias at a version",
        params: z.object({ name, alias: name }),
        body: z.strictObject({ version: name }),
        response: { 204: z.null(), ...refusals },
      },
    },
    async ({ params, body }, reply) => {
      await registry.point(params.name, params.alias, body.version);
      return reply.code(204).send(null);
    },
  );

  done();
};
