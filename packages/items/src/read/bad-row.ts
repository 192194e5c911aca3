import { DroverError, settingOf, type Limits } from "@drover/spec";

type Code = "InvalidRequest" | "LimitExceeded";

/** Not an `Error`, since a file may have one on every line and nobody needs their stacks. */
export class BadRow {
  readonly message: string;
  readonly code: Code;

  constructor(line: number, cause: string, code: Code = "InvalidRequest") {
    this.message = `Line ${line}: ${cause}`;
    this.code = code;
  }
}

export function refusal(first: BadRow, ...others: BadRow[]): DroverError {
  const more = others.length > 0 ? ` (and ${others.length} more; see details)` : "";
  const details = [first, ...others].map(({ message }) => ({ path: "/items", message }));
  return new DroverError(first.code, first.message + more, details);
}

/** Room for an input and a state, each at its limit. */
export function maxRowBytes({ maxValueBytes }: Limits): number {
  return 2 * maxValueBytes;
}

export function rowTooLarge(line: number, limits: Limits, fix: string): BadRow {
  return new BadRow(
    line,
    `This row is larger than twice ${settingOf(limits, "maxValueBytes")}. ${fix}`,
    "LimitExceeded",
  );
}
