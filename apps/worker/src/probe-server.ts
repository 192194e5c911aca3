import { once } from "node:events";
import { createServer, type Server } from "node:http";
import { healthOf, readinessOf, type RunningExecutor } from "@drover/engine";

/** Serves `/health` and `/ready`, and nothing that would need a key. */
export async function serveProbes(host: string, port: number, { whyNotReady }: RunningExecutor): Promise<Server> {
  const server = createServer(({ url }, response) => {
    const send = (status: number, body: object) =>
      void response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    if (url === "/health") send(200, healthOf());
    else if (url === "/ready") void whyNotReady().then((reason) => send(reason ? 503 : 200, readinessOf(reason)));
    else send(404, { error: { code: "NotFound", message: "A worker serves /health and /ready." } });
  });
  await once(server.listen(port, host), "listening");
  return server;
}
