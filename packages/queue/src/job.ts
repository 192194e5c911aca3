import type { OpenTask } from "@drover/core";

export const QUEUE_NAME = "tasks";

/** One generation of one run. A redriven run shares nothing in Redis with its earlier self. */
export interface RunKey {
  runId: string;
  generation: number;
}

/** What every job of a run hands on to the next. */
export interface RunTicket extends RunKey {
  planHash: string;
  /** When the workflow's time is up, once its clock has started. */
  deadline?: number;
  /** A single run on a quiet lane, whose jobs go to the front of the queue. */
  express?: boolean;
}

/** A job names its work and holds nothing that a user wrote, so its size does not depend on the data. */
export interface TaskJob extends OpenTask {
  run: RunTicket;
}

export function runKeyOf({ runId, generation }: RunKey): string {
  return `${runId}.${generation}`;
}

/** BullMQ ignores a second job with this id, but only while the first exists. Postgres is the judge of "once". */
export function jobIdOf({ run, task, seq }: TaskJob): string {
  return `${runKeyOf(run)}/${task.id}.${seq}`;
}

export function runKeyIn(jobId: string): string {
  return jobId.slice(0, jobId.indexOf("/"));
}
