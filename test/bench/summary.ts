import { availableParallelism, cpus, machine, release, totalmem, type } from "node:os";
import type { Reading } from "./reading.ts";
import { DROVER } from "./roster.ts";

export interface SummaryRow {
  workload: string;
  contender: string;
  unit: string;
  median: number;
  min: number;
  max: number;
  /** The median of the rounds' own ratios. Above 1, Drover is ahead. */
  droverRatio: number | undefined;
}

export interface Setup {
  versions: Record<string, string>;
  hardware: { cpu: string; cores: number; memoryGib: number; system: string };
}

export function summarise(readings: readonly Reading[]): SummaryRow[] {
  const groups = Map.groupBy(readings, ({ workload, contender }) => `${workload} ${contender}`);
  return [...groups.values()].map((group) => {
    const { workload, contender } = group[0]!;
    const values = group.map((reading) => headline(reading).value);
    const ratio = (peer: Reading) => {
      const drover = groups.get(`${workload} ${DROVER}`)!.find(({ round }) => round === peer.round)!;
      const quotient = headline(drover).value / headline(peer).value;
      return peer.measures === "throughput" ? quotient : 1 / quotient;
    };
    return {
      workload,
      contender,
      unit: headline(group[0]!).unit,
      median: median(values),
      min: Math.min(...values),
      max: Math.max(...values),
      droverRatio: contender === DROVER ? undefined : median(group.map(ratio)),
    };
  });
}

export function describeSetup(readings: readonly Reading[]): Setup {
  return {
    versions: Object.assign({ Node: process.versions.node }, ...readings.map(({ versions }) => versions)),
    hardware: {
      cpu: cpus()[0]?.model ?? "unknown",
      cores: availableParallelism(),
      memoryGib: Math.round(totalmem() / 2 ** 30),
      system: `${type()} ${release()} ${machine()}`,
    },
  };
}

function headline(reading: Reading): { value: number; unit: string } {
  switch (reading.measures) {
    case "throughput":
      return { value: reading.runsPerSecond, unit: "runs/s" };
    case "latency":
      return { value: reading.p50Ms, unit: "ms (p50)" };
    case "memory":
      return { value: reading.peakRssMb, unit: "MB" };
  }
}

function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)]! + sorted[Math.ceil(middle)]!) / 2;
}
