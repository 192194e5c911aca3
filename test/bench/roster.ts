import type { Contender, Site } from "./contender.ts";
import type { WorkloadName } from "./workloads.ts";

interface Entry {
  workloads: readonly WorkloadName[];
  needs: readonly ("packages" | "temporal")[];
  /** Imports on demand, since a peer's packages may not be installed. */
  start: (site: Site) => Promise<Contender>;
}

export const DROVER = "drover";

const THROUGHPUT = ["linear5", "fan10", "llm5"] as const;
const COMPARED = [...THROUGHPUT, "latency"] as const;

export const ROSTER: Record<string, Entry> = {
  [DROVER]: {
    workloads: [...COMPARED, "memory-tool", "memory-agent"],
    needs: [],
    start: async (site) => (await import("./drover/drover.ts")).startDrover(site, "batch"),
  },
  "drover-http": {
    workloads: THROUGHPUT,
    needs: [],
    start: async (site) => (await import("./drover/drover.ts")).startDrover(site, "single runs"),
  },
  restate: {
    workloads: COMPARED,
    needs: ["packages"],
    start: async (site) => (await import("./peers/restate.ts")).startRestate(site),
  },
  "dbos-queue": {
    workloads: COMPARED,
    needs: ["packages"],
    start: async (site) => (await import("./peers/dbos.ts")).startDbosQueue(site),
  },
  "dbos-direct": {
    workloads: COMPARED,
    needs: ["packages"],
    start: async (site) => (await import("./peers/dbos.ts")).startDbosDirect(site),
  },
  langgraph: {
    workloads: COMPARED,
    needs: ["packages"],
    start: async (site) => (await import("./peers/langgraph.ts")).startLangGraph(site),
  },
  temporal: {
    workloads: COMPARED,
    needs: ["packages", "temporal"],
    start: async (site) => (await import("./peers/temporal.ts")).startTemporal(site),
  },
  "bullmq-bare": {
    workloads: ["linear5", "fan10"],
    needs: [],
    start: async (site) => (await import("./peers/bullmq-bare.ts")).startBareBullMq(site),
  },
};
