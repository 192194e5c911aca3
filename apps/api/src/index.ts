import { openDesk, VERSION, type EngineOptions } from "@drover/engine";
import { DroverError } from "@drover/spec";
import Fastify from "fastify";
import { authenticate } from "./authenticate.ts";
import { refuseUnreadable, sendError } from "./errors.ts";
import { acceptJsonOnly } from "./json-body.ts";
import { useSchemas } from "./openapi.ts";
import { batchControlRoutes } from "./routes/batch-control.ts";
import { batchItemRoutes } from "./routes/batch-items.ts";
import { batchRoutes } from "./routes/batches.ts";
import { probeRoutes } from "./routes/probes.ts";
import { runControlRoutes } from "./routes/run-control.ts";
import { runRoutes } from "./routes/runs.ts";
import { workflowRoutes } from "./routes/workflows.ts";
import { trackWaits } from "./waiting.ts";

export interface RunningApi {
  url: string;
  /** Answers the requests in hand, waits included, and closes. */
  stop: () => Promise<void>;
}

export async function startApi(options: EngineOptions): Promise<RunningApi> {
  const { settings, log } = options;
  const { apiKey, host, port, maxBodyBytes } = settings;
  if (apiKey === undefined) throw new DroverError("InvalidSettings", "The API needs a key. Set DROVER_API_KEY.");

  const desk = openDesk(options);
  const app = Fastify({
    bodyLimit: maxBodyBytes,
    // The routes bound their own parameters, and say so.
    routerOptions: { maxParamLength: 16_384 },
    frameworkErrors: (error, request, reply) => sendError(error, request, reply, log),
    clientErrorHandler: refuseUnreadable,
    // The stores stay open until the last answer is out, so a request that is already on its way can be served.
    return503OnClosing: false,
  });
  app.addHook("preClose", (done) => {
    // Closing ends only the connections that are idle now. One that is answered later must not be kept alive.
    app.server.keepAliveTimeout = 1;
    done();
  });
  app.addHook("onClose", desk.close);
  app.setErrorHandler<Parameters<typeof sendError>[0]>((error, request, reply) =>
    sendError(error, request, reply, log),
  );
  app.setNotFoundHandler(({ method, url }) => {
    throw new DroverError("NotFound", `There is no route ${method} ${url}. See /openapi.json.`);
  });
  acceptJsonOnly(app, settings.limits);
  await useSchemas(app, VERSION);

  const services = { desk, waits: trackWaits(app), settings };
  app.register(probeRoutes, services);
  app.register(
    (v1, _, done) => {
      v1.addHook("onRequest", authenticate(apiKey));
      for (const routes of [
        runRoutes,
        runControlRoutes,
        batchItemRoutes,
        batchRoutes,
        batchControlRoutes,
        workflowRoutes,
      ])
        v1.register(routes, services);
      done();
    },
    { prefix: "/v1" },
  );

  try {
    const url = await app.listen({ host, port, backlog: 4096 });
    log.info({ url }, "The API is listening");
    return { url, stop: () => app.close() };
  } catch (error) {
    await app.close();
    throw error;
  }
}
