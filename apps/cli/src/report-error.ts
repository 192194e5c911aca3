import { inspect } from "node:util";
import { DroverError, type ErrorCode } from "@drover/spec";
import { CommandError, EXIT, type ExitCode } from "./command-error.ts";
import { FileError, formatProblem } from "./documents/file-error.ts";
import { printJson, tell } from "./terminal.ts";

const REFUSED_INPUT = new Set<ErrorCode>([
  "InvalidRequest",
  "InvalidWorkflowDefinition",
  "UnsupportedFeature",
  "LimitExceeded",
  "VersionConflict",
  "IdempotencyConflict",
  "ModelNotConfigured",
  "ModelNotPriced",
  "UnknownTool",
  "PermissionDenied",
]);

/** Tells the reader why a command failed. With `json`, an error that has a code is also printed as the API would. */
export function reportError(error: unknown, json: boolean): ExitCode {
  if (error instanceof CommandError) {
    tell(error.message);
    return error.exitCode;
  }
  if (error instanceof FileError) {
    tell(`${error.code}: ${error.message}`);
    for (const problem of error.problems) tell(formatProblem(problem));
    if (json) printJson({ error: { code: error.code, message: error.message, details: error.problems } });
    return EXIT.invalid;
  }
  if (error instanceof DroverError) {
    tell(`${error.code}: ${error.message}`);
    for (const { path, message } of error.details) tell(`  ${path && `${path}: `}${message}`);
    if (json) printJson({ error: { code: error.code, message: error.message, details: error.details } });
    if (error.code === "InvalidSettings") return EXIT.usage;
    return REFUSED_INPUT.has(error.code) ? EXIT.invalid : EXIT.failed;
  }
  // An error with a code comes from the system, Postgres or the embedded servers, and its message says enough.
  // Anything else is a bug, and a report needs its stack.
  if (!(error instanceof Error)) tell(inspect(error));
  else tell(("code" in error && error.message) || (error.stack ?? error.message));
  return EXIT.failed;
}
