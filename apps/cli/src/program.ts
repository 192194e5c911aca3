import { Command, Option } from "commander";
import manifest from "../../../package.json" with { type: "json" };
import { addBatchCommands } from "./batch/program.ts";
import type { ExitCode } from "./command-error.ts";
import type { ApproveOptions } from "./commands/approve.ts";
import type { PublishOptions } from "./commands/publish.ts";
import type { RunOptions } from "./commands/run.ts";
import type { ValidateOptions } from "./commands/validate.ts";

interface Flags {
  json?: boolean;
  wait?: boolean;
  force?: boolean;
  verbose?: boolean;
  example?: boolean;
}

const JSON_OPTION = ["--json", "print JSON"] as const;
const AGENTS_OPTION = ["--agents <file>", "take the agents from this file"] as const;
const WAIT_OPTION = ["--wait", "wait for the run and print its output"] as const;

/** Each command is imported when it is called, so `validate` and `--help` do not load the engine. */
export function createProgram(finish: (exitCode: ExitCode) => void): Command {
  const program = new Command("drover").description(manifest.description).version(manifest.version).exitOverride();

  program
    .command("dev")
    .description("run the API and a worker, with embedded Postgres and Valkey")
    .option("--example", "send an example through them first")
    .action(async (flags: Flags) => finish(await (await import("./commands/dev.ts")).dev(flags)));

  program
    .command("api")
    .description("serve the HTTP API")
    .action(async () => finish(await (await import("./commands/api.ts")).api()));

  program
    .command("worker")
    .description("execute steps")
    .action(async () => finish(await (await import("./commands/worker.ts")).worker()));

  program
    .command("migrate")
    .description("manage the database's schema")
    .command("up")
    .description("apply the migrations that DATABASE_URL lacks")
    .option(...JSON_OPTION)
    .action(async (flags: Flags) => finish(await (await import("./commands/migrate.ts")).migrate(flags)));

  program
    .command("init")
    .description("write a first workflow and a config module")
    .argument("[dir]", "where to write them", ".")
    .option("--force", "overwrite files that exist")
    .option(...JSON_OPTION)
    .action(async (dir: string, flags: Flags) => finish(await (await import("./commands/init.ts")).init(dir, flags)));

  program
    .command("validate")
    .description("check workflow files, offline")
    .argument("<file...>", "JSON or YAML")
    .option(...AGENTS_OPTION)
    .addOption(new Option("--format <format>", "how to print").choices(["human", "json"]).default("human"))
    .addOption(new Option("--json", "the same as --format json").implies({ format: "json" }))
    .action(async (files: string[], options: ValidateOptions) => {
      finish(await (await import("./commands/validate.ts")).validate(files, options));
    });

  program
    .command("run")
    .description("run a workflow, wait, and print its output")
    .argument("<workflow>", "a file, or NAME@RANGE of a published one")
    .option("--input <text>", "the run's input")
    .addOption(new Option("--input-file <file>", "read the input from this file").conflicts("input"))
    .option("--state <json>", "the run's first state, a JSON object")
    .option(...AGENTS_OPTION)
    .option(...JSON_OPTION)
    .action(async (target: string, options: RunOptions) => {
      finish(await (await import("./commands/run.ts")).run(target, options));
    });

  addBatchCommands(program, finish);

  program
    .command("publish")
    .description("publish a version of a workflow")
    .argument("<file>", "JSON or YAML")
    .argument("<version>", "VERSION, or NAME@VERSION to publish under another name than the workflow's")
    .option("--alias <alias>", "also point this alias at the version")
    .option(...AGENTS_OPTION)
    .option(...JSON_OPTION)
    .action(async (file: string, target: string, options: PublishOptions) => {
      finish(await (await import("./commands/publish.ts")).publish(file, target, options));
    });

  program
    .command("trace <run-id>")
    .description("show a run's steps, times, tokens and cost")
    .option("--verbose", "list every event too")
    .option(...JSON_OPTION)
    .action(async (id: string, flags: Flags) => finish(await (await import("./commands/trace.ts")).trace(id, flags)));

  program
    .command("cancel <run-id>")
    .description("cancel a run")
    .option(...JSON_OPTION)
    .action(async (id: string, flags: Flags) => finish(await (await import("./commands/cancel.ts")).cancel(id, flags)));

  program
    .command("redrive <run-id>")
    .description("go on with a failed run from the step that failed")
    .option(...WAIT_OPTION)
    .option(...JSON_OPTION)
    .action(async (id: string, flags: Flags) => {
      finish(await (await import("./commands/redrive.ts")).redrive(id, flags));
    });

  program
    .command("approve <run-id> <key>")
    .description("answer an approval that a run waits for")
    .option("--reject", "refuse it")
    .option("--data <json>", "pass this value to later steps")
    .option("--interrupt <id>", "pick one of several approvals that share the key")
    .option(...WAIT_OPTION)
    .option(...JSON_OPTION)
    .action(async (id: string, key: string, options: ApproveOptions) => {
      finish(await (await import("./commands/approve.ts")).approve(id, key, options));
    });

  return program;
}
