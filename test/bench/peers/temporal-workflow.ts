import { proxyActivities } from "@temporalio/workflow";
import type { step } from "../step.js";
import { flow, type WorkloadName, WORKLOADS } from "../workloads.ts";

const activities = proxyActivities<{ step: typeof step }>({ startToCloseTimeout: "1 minute" });

export function bench(workload: WorkloadName, id: string): Promise<string> {
  const { shape, holdMs } = WORKLOADS[workload];
  return flow(shape, id, (name, input) => activities.step(name, input, holdMs));
}
