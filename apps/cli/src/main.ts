import { CommanderError } from "commander";
import { EXIT, type ExitCode, hasCode } from "./command-error.ts";
import { createProgram } from "./program.ts";

const streams = [process.stdout, process.stderr];
for (const stream of streams) {
  // A reader that has seen enough, such as `head`, must not cut a clean shutdown short.
  stream.on("error", (error) => {
    if (!hasCode(error, "EPIPE")) throw error;
  });
}

process.exitCode = await main();
// Exiting is explicit because a tool or a config module may hold a socket or a timer open for ever.
await Promise.all(streams.map((stream) => new Promise((flushed) => stream.write("", flushed))));
process.exit();

async function main(): Promise<ExitCode> {
  let exitCode: ExitCode = EXIT.ok;
  let json = false;
  const program = createProgram((code) => (exitCode = code));
  program.hook("preAction", (_, command) => {
    json = command.getOptionValue("json") === true;
  });
  try {
    await program.parseAsync();
    return exitCode;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.ok : EXIT.usage;
    const { reportError } = await import("./report-error.ts");
    return reportError(error, json);
  }
}
