import { getSystemErrorMap } from "node:util";

export const EXIT = { ok: 0, failed: 1, usage: 2, paused: 3, invalid: 4, interrupted: 130 } as const;
export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

/** A failure that is the command line's own, as opposed to one that the API or the engine names with a code. */
export class CommandError extends Error {
  override readonly name = "CommandError";
  readonly exitCode: ExitCode;

  constructor(exitCode: ExitCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.exitCode = exitCode;
  }
}

/** For a file that the system refuses. `action` is such as "read items.csv". */
export function cannot(action: string, cause: unknown): CommandError {
  const errno = cause instanceof Error && "errno" in cause ? Number(cause.errno) : 0;
  const reason = getSystemErrorMap().get(errno)?.[1] ?? String(cause);
  return new CommandError(EXIT.failed, `Cannot ${action}: ${reason}.`, { cause });
}

export function hasCode(error: unknown, code: string): boolean {
  return error instanceof Error && "code" in error && error.code === code;
}
