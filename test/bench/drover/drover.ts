import type { BatchReceipt, BatchResponse, BatchResult, RunResponse } from "@drover/spec";
import { type Contender, oneByOne, type Site } from "../contender.ts";
import type { Send } from "../http.ts";
import { agentDefinition, PEAK_IN_FLIGHT_RUN, toolDefinition } from "./definitions.ts";
import { deploy } from "./deploy.ts";
import { startHoldingModel } from "./holding-model.ts";

const WORKFLOW_REF = { name: "bench", version: "1.0.0" };
const SINGLE_RUNS_IN_FLIGHT = 200;

/** The longest that the API allows. The trial's own time limit comes first. */
const WAIT = "wait=3600";

export async function startDrover(site: Site, submitAs: "batch" | "single runs"): Promise<Contender> {
  const { workload, trial } = site;
  const model = trial.workload === "memory-agent" ? await startHoldingModel(site) : undefined;
  const { send, pids, versions } = await deploy(site, model?.url);
  const definition = model ? agentDefinition(workload) : toolDefinition(workload);
  await send("PUT", `/v1/workflows/${WORKFLOW_REF.name}/versions/${WORKFLOW_REF.version}`, definition);

  const runSingly = oneByOne(workload.inFlight ?? SINGLE_RUNS_IN_FLIGHT, (input) =>
    awaitRun(send, { workflow_ref: WORKFLOW_REF, input }),
  );
  return {
    versions,
    pids,
    run: submitAs === "batch" && workload.measures !== "latency" ? (ids) => awaitBatch(send, ids) : runSingly,
    peakStepsInFlight: async () => model?.peakInFlight() ?? Number(await awaitRun(send, PEAK_IN_FLIGHT_RUN)),
  };
}

async function awaitRun(send: Send, request: object): Promise<unknown> {
  const reply = await send("POST", `/v1/runs?${WAIT}`, request);
  const run: RunResponse = JSON.parse(reply);
  if (run.status !== "Completed") throw new Error(`A run did not complete: ${reply}`);
  return run.result?.output;
}

async function awaitBatch(send: Send, ids: string[]) {
  const request = { workflow_ref: WORKFLOW_REF, items: ids.map((input) => ({ input })) };
  const { batch_id: batchId }: BatchReceipt = JSON.parse(await send("POST", "/v1/batches", request));
  const batch: BatchResponse = JSON.parse(await send("GET", `/v1/batches/${batchId}?${WAIT}`));
  if (batch.status !== "Completed") throw new Error(`The batch did not end: ${JSON.stringify(batch)}`);

  return async () => {
    const lines = (await send("GET", `/v1/batches/${batchId}/results`)).trimEnd().split("\n");
    return lines.map((line) => {
      const result: BatchResult = JSON.parse(line);
      if (result.status !== "Completed") throw new Error(`A run did not complete: ${line}`);
      return result.output;
    });
  };
}
