import type { WorkloadName } from "./workloads.ts";

/** What is known of any timed stretch of work. */
export interface Span {
  runs: number;
  seconds: number;
  idleCores: number;
  /** By role. Only when profiling. */
  cpuSecondsPer1000Steps: Record<string, number> | undefined;
}

export type Figures = Span &
  (
    | { measures: "throughput"; runsPerSecond: number; stepsPerSecond: number; hasWantedLength: boolean }
    | { measures: "latency"; p50Ms: number; p99Ms: number }
    | { measures: "memory"; peakRssMb: number; peakStepsInFlight: number; meanStepsInFlight: number }
  );

export type Reading = Figures & {
  round: number;
  workload: WorkloadName;
  contender: string;
  versions: Record<string, string>;
};
