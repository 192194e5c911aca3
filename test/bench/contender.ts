import type { Workload, WorkloadName } from "./workloads.ts";

/** One reading to take: a contender, on fresh servers, under one workload. */
export interface Trial {
  contender: string;
  workload: WorkloadName;
  round: number;
  seconds: number;
  profileDir: string | undefined;
}

/** What a contender is given to start with. */
export interface Site {
  trial: Trial;
  workload: Workload;
  /** For data and logs. It is deleted afterwards. */
  folder: string;
  /** Whatever is started puts its stop here. */
  stops: AsyncDisposableStack;
  /** Aborted when the trial has to end early. */
  signal: AbortSignal;
  fail: (reason: unknown) => void;
}

/** Called after the clock has stopped. The results are in the order of the ids. */
export type ReadResults = () => unknown[] | Promise<unknown[]>;

export interface Contender {
  versions: Record<string, string>;
  /** Starts one run for each id, which is also its input, and resolves once all are durably complete. */
  run: (ids: string[]) => Promise<ReadResults>;
  /** Replaces the workload's result, for a contender that runs no workflow. */
  expectedResult?: unknown;
  /** The processes whose CPU time and memory can be reported, by role. */
  pids?: Record<string, number>;
  peakStepsInFlight?: () => Promise<number>;
}

/** A `run` that keeps `limit` calls open, each of which waits for one run's result. */
export function oneByOne(limit: number, runOne: (id: string) => Promise<unknown>): Contender["run"] {
  return async (ids) => {
    const results: unknown[] = [];
    const remaining = ids.entries();
    const keepBusy = async () => {
      for (const [index, id] of remaining) results[index] = await runOne(id);
    };
    await Promise.all(Array.from({ length: Math.min(limit, ids.length) }, keepBusy));
    return () => results;
  };
}

/** `done` resolves at the last of `count` ticks. */
export function countdown(count: number): { done: Promise<void>; tick: () => void } {
  const { promise, resolve } = Promise.withResolvers<void>();
  let remaining = count;
  return { done: promise, tick: () => (--remaining === 0 ? resolve() : undefined) };
}
