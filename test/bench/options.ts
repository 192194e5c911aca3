import { resolve } from "node:path";
import { Command, InvalidArgumentError, Option } from "commander";
import { DROVER, ROSTER } from "./roster.ts";
import { type WorkloadName, WORKLOADS } from "./workloads.ts";

export interface Options {
  peers: string[];
  workloads: WorkloadName[];
  rounds: number;
  seconds: number;
  profile?: string;
  json?: true;
}

const MAX_ROUNDS = 100;
const MAX_SECONDS = 60;
const PEERS = Object.keys(ROSTER).filter((name) => name !== DROVER);
const WORKLOAD_NAMES = Object.keys(WORKLOADS);

export function readOptions(): Options {
  return new Command("npm run bench --")
    .description("Measures Drover, alone or in turn with its peers. The method is in docs/performance.md.")
    .addOption(
      new Option("--peers <names>", `any of ${PEERS.join(",")}`)
        .argParser((text) => namesFrom(text, PEERS))
        .default([], "none"),
    )
    .addOption(
      new Option("--workloads <names>", `any of ${WORKLOAD_NAMES.join(",")}; memory is the last two`)
        .argParser(workloadsFrom)
        .default(WORKLOAD_NAMES, "all"),
    )
    .option("--rounds <count>", "readings of each contender under each workload", roundsFrom, 1)
    .option("--seconds <seconds>", "how long a measured batch lasts", secondsFrom, 6)
    .option("--profile <folder>", "write CPU profiles of Drover's processes, and print their CPU time", folderFrom)
    .option("--json", "print JSON lines")
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2))
    .parse()
    .opts<Options>();
}

function namesFrom(text: string, known: readonly string[]): string[] {
  const names = [...new Set(text.split(","))];
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) throw new InvalidArgumentError(`There is no "${unknown}". Use ${known.join(", ")}.`);
  return names;
}

function workloadsFrom(text: string): string[] {
  const names = namesFrom(text, [...WORKLOAD_NAMES, "memory"]);
  return [...new Set(names.flatMap((name) => (name === "memory" ? ["memory-tool", "memory-agent"] : name)))];
}

function roundsFrom(text: string): number {
  const rounds = Number(text);
  if (Number.isInteger(rounds) && rounds >= 1 && rounds <= MAX_ROUNDS) return rounds;
  throw new InvalidArgumentError(`Use a whole number from 1 to ${MAX_ROUNDS}.`);
}

function secondsFrom(text: string): number {
  const seconds = Number(text);
  if (seconds > 0 && seconds <= MAX_SECONDS) return seconds;
  throw new InvalidArgumentError(`Use a number above 0, and at most ${MAX_SECONDS}.`);
}

/** npm changes to the project's root, and records where the user was. */
function folderFrom(text: string): string {
  return resolve(process.env.INIT_CWD ?? ".", text);
}
