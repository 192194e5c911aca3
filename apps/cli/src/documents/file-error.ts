import type { ErrorCode, Problem } from "@drover/spec";

/** `file` is the name of an option when the value came from the command line. Lines and columns count from 1. */
export interface FileProblem extends Problem {
  file: string;
  line?: number;
  column?: number;
}

/** A refusal whose problems have been traced back to the text that the user wrote. */
export class FileError extends Error {
  override readonly name = "FileError";
  readonly code: ErrorCode;
  readonly problems: readonly FileProblem[];

  constructor(code: ErrorCode, problems: readonly FileProblem[]) {
    super(problems.length === 1 ? "Found 1 problem." : `Found ${problems.length} problems.`);
    this.code = code;
    this.problems = problems;
  }
}

/** In the form that editors and terminals turn into a link. */
export function formatProblem({ file, line, column, path, message }: FileProblem): string {
  const place = line === undefined ? file : `${file}:${line}:${column}`;
  return `${place}: ${path && `${path}: `}${message}`;
}
