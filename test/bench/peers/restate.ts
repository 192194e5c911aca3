import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http2";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { createEndpointHandler, RestatePromise, workflow, type WorkflowContext } from "@restatedev/restate-sdk";
import { type Contender, oneByOne, type Site } from "../contender.ts";
import { httpClient, LOOPBACK } from "../http.ts";
import { launch, retry } from "../launch.ts";
import { step } from "../step.js";
import { flow, type Workload } from "../workloads.ts";
import { freePorts } from "./free-ports.ts";
import { PEER_MODULES, PINS } from "./install.ts";

const IN_FLIGHT = 200;
/** The default of 24 is slower on few cores. */
const PARTITIONS = 1;
const SERVER = join(PEER_MODULES, `@restatedev/restate-server-${process.platform}-${process.arch}/bin/restate-server`);

/** One node, and a workflow of `ctx.run` steps that is called through the HTTP ingress. */
export async function startRestate(site: Site): Promise<Contender> {
  const { admin, ingress } = await launchServer(site);
  const uri = await serveWorkflow(site.workload);
  await retry(site, () => admin("POST", "/deployments", { uri }));

  const runOne = async (id: string) => JSON.parse(await ingress("POST", `/bench/${id}/run`, {}));
  let probes = 0;
  await retry(site, () => runOne(`probe-${probes++}`));
  return {
    versions: { Restate: `${PINS["@restatedev/restate-server"]} (SDK ${PINS["@restatedev/restate-sdk"]})` },
    run: oneByOne(site.workload.inFlight ?? IN_FLIGHT, runOne),
  };
}

async function launchServer(site: Site) {
  const { fabric, admin, ingress } = await freePorts("fabric", "admin", "ingress");
  const config = join(site.folder, "restate.toml");
  writeFileSync(
    config,
    `base-dir = "restate"
    listen-mode = "tcp"
    bind-ip = "${LOOPBACK}"
    advertised-host = "${LOOPBACK}"
    bind-port = ${fabric}
    disable-telemetry = true
    disable-prometheus = true
    log-filter = "error"
    default-num-partitions = ${PARTITIONS}
    [admin]
    bind-address = "${LOOPBACK}:${admin}"
    disable-web-ui = true
    [ingress]
    bind-address = "${LOOPBACK}:${ingress}"`,
  );
  launch(site, { name: "restate", command: SERVER, args: ["--no-logo", "--config-file", config] });
  return { admin: httpClient(admin), ingress: httpClient(ingress) };
}

async function serveWorkflow({ shape, holdMs }: Workload): Promise<string> {
  const run = (context: WorkflowContext) =>
    flow(
      shape,
      context.key,
      (name, input) => context.run(name, () => step(name, input, holdMs)),
      (calls) => RestatePromise.all(calls),
    );
  const services = [workflow({ name: "bench", handlers: { run } })];
  const endpoint = createServer({ maxSessionMemory: 256 }, createEndpointHandler({ services }));
  await once(endpoint.listen(0, LOOPBACK), "listening");
  return `http://${LOOPBACK}:${(endpoint.address() as AddressInfo).port}`;
}
