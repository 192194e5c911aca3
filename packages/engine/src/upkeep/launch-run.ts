import { entryTask, frontierAt, opening, type Plan } from "@drover/core";
import { NO_TOKEN, type RunTicket } from "@drover/queue";
import type { Backend } from "../backend/backend.ts";

/** Gives a newly admitted run its frontier and its first job. If this is cut short, the sweeper does the rest. */
export async function launchRun({ coordinator, enqueue }: Backend, plan: Plan, run: RunTicket): Promise<void> {
  const task = entryTask(plan);
  if (!plan.singleLine) await coordinator.install(run, plan, { frontier: frontierAt(task), retired: [] }, NO_TOKEN);
  await enqueue({ run, ...opening(plan, task) });
}
