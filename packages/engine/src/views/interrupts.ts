import { at, awaitsApproval, gateAt, stored, type Gate, type Progress } from "@drover/core";
import type { Interrupt } from "@drover/spec";
import type { StoredAttempt } from "@drover/store";
import { readVariable } from "../scope/read-variable.ts";
import type { RunRecord } from "./run-record.ts";
import { runTimestamp } from "./run-summary.ts";

/** One request for approval, answered or not. */
export interface Ask {
  id: string;
  gate: Gate;
  row: StoredAttempt;
  progress: Progress;
  expiresAt: number;
  /** The task's next row: an answer, or the expiry. */
  sequel: StoredAttempt | undefined;
}

export function asksOf({ plan, rows }: RunRecord): Ask[] {
  return rows.flatMap((row, place) => {
    const { task, seq, step, decision } = row;
    const gate = gateAt(plan, at(plan.nodes, task.node), step);
    if (!gate || decision.kind !== "continue" || !awaitsApproval(decision)) return [];
    const next = rows[place + 1];
    const sequel = next?.task.id === task.id ? next : undefined;
    return [{ id: `${task.id}-${seq}`, gate, row, progress: decision.progress, expiresAt: decision.dueAt, sequel }];
  });
}

export async function interruptOf(
  { plan, rows, text }: RunRecord,
  { id, gate, row, expiresAt }: Ask,
): Promise<Interrupt> {
  const shown = await readVariable(text, stored({ taskId: row.task.id, seq: row.seq }));
  return {
    id,
    approval_key: gate.approvalKey,
    step_id: at(plan.steps, row.step).id,
    step_index: rows.filter(({ decision }) => decision.kind === "proceed" && decision.as === "completed").length,
    expires_at: runTimestamp(expiresAt),
    ...(gate.when === "before" ? { args: shown } : { output: shown }),
  };
}
