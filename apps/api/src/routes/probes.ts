import { healthOf, readinessOf, type Desk } from "@drover/engine";
import { probeResponse } from "@drover/spec";
import type { FastifyPluginCallbackZod } from "fastify-type-provider-zod";
import { z } from "zod";

/** The routes that need no key. */
export const probeRoutes: FastifyPluginCallbackZod<{ desk: Desk }> = (app, { desk }, done) => {
  app.get(
    "/health",
    { schema: { summary: "The process is up", security: [], response: { 200: probeResponse } } },
    healthOf,
  );

  app.get(
    "/ready",
    { schema: { summary: "Runs can be accepted", security: [], response: { 200: probeResponse, 503: probeResponse } } },
    async (_request, reply) => {
      const readiness = readinessOf(await desk.whyNotReady());
      return reply.code(readiness.reason ? 503 : 200).send(readiness);
    },
  );

  app.get("/openapi.json", { schema: { summary: "This document", security: [], response: { 200: z.unknown() } } }, () =>
    app.swagger(),
  );

  done();
};
