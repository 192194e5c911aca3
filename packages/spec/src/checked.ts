import type { Problem } from "./errors.ts";

export type Checked<T> = { ok: true; value: T; notes: string[] } | { ok: false; problems: Problem[] };

export const MAX_PROBLEMS = 100;

/** Stops drawing at the cap, so a lazy check does no work for problems that nobody will see. */
export function firstProblems<P extends Problem>(...sources: Iterable<P>[]): P[] {
  const problems: P[] = [];
  for (const source of sources) {
    for (const problem of source) {
      if (problems.push(problem) === MAX_PROBLEMS) return problems;
    }
  }
  return problems;
}
