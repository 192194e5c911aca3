import type { Job, Worker } from "bullmq";

// BullMQ counts a stall whenever a lock runs out, whatever the reason. Notes in the job's log, which is deleted with
// the job, tell which stalls were crashes under its step. Each note is about the stall that would come next.

export async function note(job: Job, what: "began" | "survived"): Promise<void> {
  await job.log(`${job.stalledCounter} ${what}`);
}

/** A job that has never stalled writes no note, which keeps the usual path free of them. It is taken to have begun. */
export async function countCrashes(
  worker: Pick<Worker, "getBackend">,
  { id = "", stalledCounter }: Job,
): Promise<number> {
  const { logs } = await worker.getBackend().getJobLogs(id, 0, -1, true);
  const lastNotes = new Map(["0 began", ...logs].map((line) => [Number.parseInt(line, 10), line]));
  return [...lastNotes].filter(([stall, line]) => stall < stalledCounter && line.endsWith("began")).length;
}
