import { findTemporal, installPeerPackages } from "./peers/install.ts";
import { readOptions } from "./options.ts";
import type { Reading } from "./reading.ts";
import { jsonReport, textReport } from "./report.ts";
import { DROVER, ROSTER } from "./roster.ts";
import { runTrial } from "./run-trial.ts";
import { describeSetup, summarise } from "./summary.ts";

const { peers, workloads, rounds, seconds, profile: profileDir, json } = readOptions();
const report = json ? jsonReport : textReport;

const contenders: string[] = [];
for (const name of [DROVER, ...peers]) {
  const { needs } = ROSTER[name]!;
  if (needs.includes("temporal") && (await findTemporal()) === undefined) {
    console.error(`Leaving out ${name}: put the \`temporal\` command on PATH, or install micromamba to fetch it.`);
    continue;
  }
  if (needs.includes("packages")) await installPeerPackages();
  contenders.push(name);
}

const readings: Reading[] = [];
for (let round = 1; round <= rounds; round++) {
  for (const workload of workloads) {
    for (const contender of contenders.filter((name) => ROSTER[name]!.workloads.includes(workload))) {
      const reading = await runTrial({ contender, workload, round, seconds, profileDir });
      readings.push(reading);
      report.reading(reading);
    }
  }
}
report.summary(summarise(readings), describeSetup(readings));
