import { replay, type Plan, type Replayed } from "@drover/core";
import type { Run, StoredAttempt } from "@drover/store";
import type { Backend } from "../backend/backend.ts";
import type { TextSource } from "../scope/read-variable.ts";

/** A run with all its rows, from which each view of it is made. */
export interface RunRecord {
  run: Run;
  plan: Plan;
  /** Parents before children, and each task's in order. */
  rows: StoredAttempt[];
  replayed: Replayed;
  text: TextSource;
}

/** The rows are read after the run, so they hold at least all that its status implies. */
export async function readRecord({ store, planOf, recall }: Backend, run: Run): Promise<RunRecord> {
  const [plan, rows] = await Promise.all([planOf(run.planHash), store.readHistory(run.id)]);
  recall.keepOutputs(run.id, rows);
  return { run, plan, rows, replayed: replay(plan, rows), text: (ref) => recall.value(run.id, ref) };
}
