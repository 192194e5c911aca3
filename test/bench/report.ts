import type { Reading } from "./reading.ts";
import type { Setup, SummaryRow } from "./summary.ts";

interface Report {
  reading: (reading: Reading) => void;
  summary: (rows: SummaryRow[], setup: Setup) => void;
}

export const jsonReport: Report = {
  reading: (reading) => console.log(JSON.stringify({ type: "reading", ...reading })),
  summary(rows, setup) {
    for (const row of rows) console.log(JSON.stringify({ type: "summary", ...row }));
    console.log(JSON.stringify({ type: "setup", ...setup }));
  },
};

export const textReport: Report = {
  reading(reading) {
    const { round, workload, contender, runs, seconds, idleCores, cpuSecondsPer1000Steps: cpu } = reading;
    const span = `${runs} runs in ${seconds.toFixed(1)} s, ${idleCores.toFixed(2)} cores idle`;
    console.log(`round ${round}  ${workload.padEnd(12)}  ${contender.padEnd(11)}  ${describe(reading)}; ${span}`);
    if (cpu) console.log(`  CPU seconds per 1,000 steps: ${list(cpu, (used) => used.toFixed(3))}`);
  },

  summary(rows, { versions, hardware: { cpu, cores, memoryGib, system } }) {
    const cells = rows.map(({ workload, contender, unit, median, min, max, droverRatio }) => [
      workload,
      contender,
      `${median.toFixed(1)} ${unit}`,
      `${min.toFixed(1)} to ${max.toFixed(1)}`,
      droverRatio === undefined ? "" : `${droverRatio.toFixed(2)}x`,
    ]);
    console.log(`\n${table(["Workload", "Contender", "Median", "Range", "Drover's ratio"], cells)}\n`);
    console.log(`Versions: ${list(versions, String)}`);
    console.log(`Hardware: ${cores} cores of ${cpu}, ${memoryGib} GiB, ${system}`);
  },
};

function describe(reading: Reading): string {
  switch (reading.measures) {
    case "throughput": {
      const rates = `${reading.runsPerSecond.toFixed(1)} runs/s, ${reading.stepsPerSecond.toFixed(0)} steps/s`;
      return reading.hasWantedLength ? rates : `${rates} (no batch lasted about --seconds)`;
    }
    case "latency":
      return `p50 ${reading.p50Ms.toFixed(1)} ms, p99 ${reading.p99Ms.toFixed(1)} ms`;
    case "memory": {
      const inFlight = `${reading.peakStepsInFlight} at peak and ${reading.meanStepsInFlight.toFixed(0)} on average`;
      return `peak RSS ${reading.peakRssMb.toFixed(0)} MB, steps in flight ${inFlight}`;
    }
  }
}

function list<Value>(record: Record<string, Value>, show: (value: Value) => string): string {
  return Object.entries(record)
    .map(([name, value]) => `${name} ${show(value)}`)
    .join(", ");
}

/** Markdown, so that it can be pasted into the docs. */
function table(headings: string[], rows: string[][]): string {
  const widths = headings.map((heading, column) => Math.max(heading.length, ...rows.map((row) => row[column]!.length)));
  return [headings, widths.map((width) => "-".repeat(width)), ...rows]
    .map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column]!)).join(" | ")} |`)
    .join("\n");
}
