import { at, awaitsApproval, describeFailure, extend, isFinished, type Attempt, type Plan } from "@drover/core";
import type { RunError } from "@drover/spec";
import { isUnavailable, type NewAttempt, type RunChange } from "@drover/store";
import type { Backend } from "../backend/backend.ts";
import { internalFailure, type Attempted } from "./attempt-task.ts";

export type Recorded =
  /** This row is the task's, whoever wrote it. */
  | { kind: "row"; attempt: Attempt }
  /** The run has ended, by this commit or before it. */
  | { kind: "run_over" };

/** Commits an attempt. If another got there first, that one stands, and this one is noted as abandoned. */
export async function record(backend: Backend, plan: Plan, runId: string, attempted: Attempted): Promise<Recorded> {
  const { store, recall, log } = backend;
  const { attempt, before } = attempted;
  const change = changeOf(plan, attempt);

  let written: boolean;
  try {
    written = await store.commit({ runId, generation: attempt.generation, attempt, change });
  } catch (error) {
    if (isUnavailable(error)) throw error;
    // Postgres would refuse the row again, and the step must not be paid for twice to find that out.
    log.error({ err: error, runId, taskId: attempt.task.id }, "Postgres refused a step's result");
    const isBareFailure = attempt.decision.kind === "fail" && attempt.error?.code === "InternalError";
    if (!isBareFailure) return record(backend, plan, runId, { ...attempted, attempt: unwritable(attempt) });
    await store.commit({ runId, generation: attempt.generation, change });
    return { kind: "run_over" };
  }

  const key = { runId, taskId: attempt.task.id, seq: attempt.seq };
  if (!written) {
    const winner = await store.readAttempt(key);
    // The winner is this very attempt if its commit succeeded and the answer was lost.
    if (winner?.writer !== attempt.writer) await store.recordAbandoned({ runId, attempt });
    return winner ? { kind: "row", attempt: winner } : { kind: "run_over" };
  }

  if (change && change.kind !== "back_off") return { kind: "run_over" };
  recall.keepValue(runId, key, attempt.output);
  if (isFinished(attempt)) recall.keepLineage(runId, extend(plan, before, attempt));
  return { kind: "row", attempt };
}

function changeOf(plan: Plan, attempt: NewAttempt): RunChange | undefined {
  const { decision, output, finishedAt } = attempt;
  if (decision.kind === "fail") return { kind: "fail", error: runErrorOf(plan, attempt) };
  if (decision.kind === "continue") {
    return decision.dueAt > finishedAt && !awaitsApproval(decision)
      ? { kind: "back_off", until: decision.dueAt }
      : undefined;
  }
  // With no other branch to hear from, the end of the run is known now, and needs no commit of its own.
  return plan.singleLine && decision.to.length === 0 && output !== undefined ? { kind: "complete", output } : undefined;
}

function runErrorOf(plan: Plan, { task, step, error = internalFailure() }: Attempt): RunError {
  const node = at(plan.nodes, task.node);
  const stepId = at(plan.steps, node.step).id;
  const place = plan.mode === "graph" && node.id !== stepId ? ` at node "${node.id}"` : "";
  const standIn = step === node.step ? "" : `, and so did its fallback "${at(plan.steps, step).id}"`;
  return {
    code: error.code,
    message: `Step "${stepId}"${place} failed${standIn}. ${describeFailure(error)}`,
    step_id: stepId,
    ...(plan.mode === "graph" && { node_id: node.id }),
  };
}

function unwritable(attempt: NewAttempt): NewAttempt {
  const { code, summary } = internalFailure();
  const nothing = { output: undefined, outputBytes: 0, events: [] };
  return { ...attempt, ...nothing, decision: { kind: "fail" }, error: { code, summary } };
}
