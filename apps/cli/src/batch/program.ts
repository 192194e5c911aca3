import { type Command, InvalidArgumentError, Option } from "commander";
import type { ExitCode } from "../command-error.ts";
import type { BudgetOptions, FollowOptions, RedriveOptions, ResultsOptions, RunOptions } from "./options.ts";

const OUT_OPTION = ["--out <file>", "write the results to this file: *.csv, *.tsv or *.jsonl"] as const;
const WAIT_OPTION = ["--wait", "follow the batch, as --out also does"] as const;
const AGENTS_OPTION = ["--agents <file>", "take the agents from this file"] as const;

const start = () => import("./start.ts");
const errands = () => import("./errands.ts");

export function addBatchCommands(program: Command, finish: (exitCode: ExitCode) => void): void {
  const batch = program.command("batch").description("run a workflow for every row of a file");
  const command = (usage: string, description: string) =>
    batch.command(usage).description(description).option("--json", "print JSON");

  withItemOptions(withBudgetOptions(command("run", "submit the items, show progress, and write the results")))
    .argument("<workflow>", "a file, or NAME@RANGE of a published one")
    .argument("<items>", "a CSV or JSON Lines file")
    .requiredOption(...OUT_OPTION)
    .option("--sample <count>", "run this many items, then pause with a forecast", count)
    .option("--priority <weight>", "its share against other batches, from 1 to 100", count)
    .option("--concurrency <count>", "the most items under way at once", count)
    .option(...AGENTS_OPTION)
    .action(async (target: string, items: string, options: RunOptions) => {
      finish(await (await start()).run(target, items, options));
    });

  command("watch <id>", "follow a batch again")
    .option(...OUT_OPTION)
    .addOption(delimiterOption())
    .action(async (id: string, options: FollowOptions) => finish(await (await start()).watch(id, options)));

  command("status <id>", "show progress, cost, failures by cause and a sample's forecast").action(
    async (id: string, { json }: FollowOptions) => finish(await (await errands()).status(id, json)),
  );

  command("results <id>", "print or write the results as they stand")
    .option(...OUT_OPTION)
    .addOption(
      new Option("--format <format>", "in place of what --out implies").choices(["csv", "jsonl"]).conflicts("json"),
    )
    .option("--status <status>", "only the items in this status, such as Failed")
    .addOption(delimiterOption())
    .action(async (id: string, options: ResultsOptions) => finish(await (await errands()).results(id, options)));

  command("pause <id>", "start no more steps").action(async (id: string, { json }: FollowOptions) => {
    finish(await (await errands()).control("pause", id, json));
  });

  withBudgetOptions(command("resume <id>", "go on, under a new budget if one is given"))
    .option(...OUT_OPTION)
    .option(...WAIT_OPTION)
    .addOption(delimiterOption())
    .action(async (id: string, options: BudgetOptions & FollowOptions) => {
      finish(await (await start()).resume(id, options));
    });

  command("cancel <id>", "cancel every item that has not ended").action(async (id: string, { json }: FollowOptions) => {
    finish(await (await errands()).control("cancel", id, json));
  });

  withItemOptions(command("redrive <id>", "take up the failed items"))
    .option("--error <code>", "only those that failed with this code")
    .option("--items <file>", "only these, afresh, as corrected in this file")
    .option("--workflow <workflow>", "afresh, with this file or NAME@RANGE")
    .option(...AGENTS_OPTION)
    .option(...OUT_OPTION)
    .option(...WAIT_OPTION)
    .action(async (id: string, options: RedriveOptions) => finish(await (await start()).redrive(id, options)));
}

function withBudgetOptions(command: Command): Command {
  return command
    .option("--max-cost <dollars>", "pause rather than spend more in all", dollars)
    .option("--max-tokens <count>", "pause rather than use more tokens in all", count);
}

function withItemOptions(command: Command): Command {
  return command
    .option("--id-column <name>", 'the column that holds the ids (default: "id")')
    .option("--input-column <name>", 'the column that holds the input (default: "input")')
    .addOption(new Option("--input-template <text>", "make the input from {{ column }}s").conflicts("inputColumn"))
    .option("--header-line <number>", "the line of a CSV file's header", count)
    .addOption(delimiterOption());
}

function delimiterOption(): Option {
  return new Option("--delimiter <character>", "what separates the cells of CSV").choices([",", ";", "|", "tab"]);
}

function count(text: string): number {
  if (/^[1-9]\d{0,14}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number of at least 1, in digits only.");
}

function dollars(text: string): number {
  const amount = Number(/^\$?(\d*\.?\d+)$/.exec(text)?.[1]);
  if (amount > 0) return amount;
  throw new InvalidArgumentError("Give an amount above 0, such as 200 or 0.50.");
}
