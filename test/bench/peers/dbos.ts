import { setTimeout as sleep } from "node:timers/promises";
import { DBOS } from "@dbos-inc/dbos-sdk";
import { type Contender, countdown, oneByOne, type Site } from "../contender.ts";
import { freshPostgres } from "../servers.ts";
import { step } from "../step.js";
import { flow } from "../workloads.ts";
import { PINS } from "./install.ts";

const POOL_SIZE = 20;
const DIRECT_IN_FLIGHT = 200;
const WORKER_CONCURRENCY = 500;
const ENQUEUES_IN_FLIGHT = 100;

/** Workflows start in the process that submits them. */
export async function startDbosDirect(site: Site): Promise<Contender> {
  const { versions, submit } = await launchDbos(site);
  const runOne = async (id: string) => (await submit(id)).getResult();
  return { versions, run: oneByOne(site.workload.inFlight ?? DIRECT_IN_FLIGHT, runOne) };
}

/** Workflows go through a durable queue. */
export async function startDbosQueue(site: Site): Promise<Contender> {
  let returned = countdown(0);
  const { versions, submit } = await launchDbos(site, () => returned.tick());
  await DBOS.registerQueue("bench", {
    workerConcurrency: site.workload.inFlight ?? WORKER_CONCURRENCY,
    // Fast polling suits a single run. Slower polling dequeues in larger, cheaper groups.
    minPollingIntervalMs: site.workload.measures === "latency" ? 10 : 100,
  });
  const enqueue = oneByOne(ENQUEUES_IN_FLIGHT, (id) => submit(id, "bench"));

  async function run(ids: string[]) {
    returned = countdown(ids.length);
    await enqueue(ids);
    // One poll for all the runs, begun when the last body returns. Polling each handle would tax DBOS.
    await returned.done;
    while (await hasUnfinishedRuns()) await sleep(1);
    return async () => {
      const runs = await DBOS.listWorkflows({ workflowIDs: ids });
      const outputs = new Map(runs.map(({ workflowID, output }) => [workflowID, output]));
      return ids.map((id) => outputs.get(id));
    };
  }
  return { versions, run };
}

async function hasUnfinishedRuns(): Promise<boolean> {
  const runs = await DBOS.listWorkflows({
    status: ["ENQUEUED", "PENDING"],
    limit: 1,
    loadInput: false,
    loadOutput: false,
  });
  return runs.length > 0;
}

async function launchDbos(site: Site, onReturn?: () => void) {
  const { shape, holdMs } = site.workload;
  async function body(id: string) {
    const result = await flow(shape, id, (name, input) => DBOS.runStep(() => step(name, input, holdMs), { name }));
    onReturn?.();
    return result;
  }
  const workflow = DBOS.registerWorkflow(body, { name: "bench" });

  const postgres = await freshPostgres(site);
  DBOS.setConfig({
    name: "bench",
    systemDatabaseUrl: postgres.url,
    systemDatabasePoolSize: POOL_SIZE,
    logLevel: "error",
    enableOTLP: false,
    tracingEnabled: false,
  });
  await DBOS.launch();
  return {
    versions: { DBOS: PINS["@dbos-inc/dbos-sdk"], ...postgres.versions },
    submit: (id: string, queueName?: string) => DBOS.startWorkflow(workflow, { workflowID: id, queueName })(id),
  };
}
