import { join } from "node:path";
import { Client } from "@temporalio/client";
import { DefaultLogger, NativeConnection, Runtime, Worker } from "@temporalio/worker";
import { type Contender, oneByOne, type Site } from "../contender.ts";
import { LOOPBACK } from "../http.ts";
import { launch, retry } from "../launch.ts";
import { step } from "../step.js";
import { freePorts } from "./free-ports.ts";
import { findTemporal, PINS } from "./install.ts";

const IN_FLIGHT = 50;
const POLLERS = 16;
const SLOTS = 2000;

const DYNAMIC_CONFIG = {
  "frontend.enableServerVersionCheck": false,
  "system.enableActivityEagerExecution": true,
  "system.enableEagerWorkflowStart": true,
  "matching.numTaskqueueReadPartitions": 1,
  "matching.numTaskqueueWritePartitions": 1,
  "frontend.rps": 100_000,
  "frontend.namespaceRPS": 100_000,
  "frontend.namespaceCount": 10_000,
  "history.rps": 100_000,
  "matching.rps": 100_000,
  // At the default, a lone run waits about 50 ms for each step.
  "history.transferProcessorMaxPollRPS": 1000,
};

/** Temporal's SQLite dev server, which is not a production cluster. Each step is an activity. */
export async function startTemporal(site: Site): Promise<Contender> {
  const address = await launchServer(site);
  Runtime.install({
    logger: new DefaultLogger("ERROR"),
    shutdownSignals: [],
    telemetryOptions: { logging: { filter: { core: "ERROR", other: "ERROR" } } },
  });
  const connection = await retry(site, () => NativeConnection.connect({ address }));
  // Eager start needs the client to share the worker's connection.
  const client = new Client({ connection });
  await retry(site, () => client.workflowService.describeNamespace({ namespace: "default" }));

  const worker = await Worker.create({
    connection,
    taskQueue: "bench",
    workflowsPath: join(import.meta.dirname, "temporal-workflow.ts"),
    activities: { step },
    maxConcurrentActivityTaskExecutions: SLOTS,
    maxConcurrentWorkflowTaskExecutions: SLOTS,
    maxCachedWorkflows: 2 * SLOTS,
    maxConcurrentWorkflowTaskPolls: POLLERS,
    maxConcurrentActivityTaskPolls: POLLERS,
  });
  worker.run().catch(site.fail);

  const runOne = (id: string) =>
    client.workflow.execute("bench", {
      taskQueue: "bench",
      workflowId: id,
      args: [site.trial.workload, id],
      requestEagerStart: true,
    });
  const { serverVersion } = await client.workflowService.getSystemInfo({});
  return {
    versions: { Temporal: `${serverVersion} (SQLite dev server, SDK ${PINS["@temporalio/worker"]})` },
    run: oneByOne(site.workload.inFlight ?? IN_FLIGHT, runOne),
  };
}

async function launchServer(site: Site): Promise<string> {
  const command = (await findTemporal())!;
  const { port } = await freePorts("port");
  const args = [
    ["server", "start-dev", "--headless", "--ip", LOOPBACK, "--port", `${port}`, "--log-level", "error"],
    ["--db-filename", "temporal.db", "--sqlite-pragma", "journal_mode=WAL", "--sqlite-pragma", "synchronous=FULL"],
    ...Object.entries(DYNAMIC_CONFIG).map(([key, value]) => ["--dynamic-config-value", `${key}=${value}`]),
  ].flat();
  launch(site, { name: "temporal", command, args, env: { TEMPORAL_VERSION_CHECK_DISABLED: "1" } });
  return `${LOOPBACK}:${port}`;
}
