import type { Attempt, Decision } from "../attempts/attempt.ts";

/** The final row of a task that the run went on from. */
export type Finished = Pick<Attempt, "task" | "seq" | "step" | "error" | "outputBytes"> & {
  decision: Extract<Decision, { kind: "proceed" }>;
};

/** Finished tasks, newest first, in a list whose tail is shared with every branch that left it. */
export interface History {
  finished: Finished;
  earlier: History | undefined;
  length: number;
  /** Now and then: the whole list, less the visits that a later one to the same node, by the same step, hides. */
  digest: Finished[] | undefined;
}

type WithHistory = { history: History | undefined };

const DIGEST_EVERY = 256;

export function prepend(finished: Finished, { history }: WithHistory): History {
  const length = (history?.length ?? 0) + 1;
  const digest = length % DIGEST_EVERY === 0 ? firstOfEach([finished, ...latestVisits({ history })]) : undefined;
  return { finished, earlier: history, length, digest };
}

export function* newestFirst({ history }: WithHistory): Generator<Finished> {
  for (let link = history; link; link = link.earlier) yield link.finished;
}

/** As `newestFirst`, but it may leave out hidden visits, so the search for a step does not grow with a loop's passes. */
export function* latestVisits({ history }: WithHistory): Generator<Finished> {
  let link = history;
  for (; link && !link.digest; link = link.earlier) yield link.finished;
  yield* link?.digest ?? [];
}

function firstOfEach(visits: Finished[]): Finished[] {
  const firsts = new Map<string, Finished>();
  for (const visit of visits) {
    const key = `${visit.task.node}.${visit.step}`;
    if (!firsts.has(key)) firsts.set(key, visit);
  }
  return [...firsts.values()];
}
