import type { ErrorCode, Json } from "@drover/spec";
import type { Task } from "../joins/task.ts";
import { at, type Gate, type Plan, type PlannedNode } from "../plan/plan.ts";
import type { Usage } from "../usage.ts";

/** How far a task has come: what its next job is to do. */
export interface Progress {
  /** The node's own step, or one down its chain of fallbacks. */
  step: number;
  /** Counted from 1, for each step of the chain. */
  attempt: number;
  /** The 429s met in a row. */
  throttles: number;
  approval?: Approval;
}

export type Approval =
  /** A job that finds this has come at the deadline, with no answer ahead of it. */
  | { kind: "awaited" }
  /** Row `seq` holds the answer's data, and the row before it holds what the person saw. */
  | { kind: "granted" | "refused"; seq: number };

/** What a row says happens next. Only this, or a redrive, opens the task's next row. */
export type Decision =
  /** The task is over, and its edges lead to these nodes. */
  | { kind: "proceed"; as: "completed" | "skipped" | "failed"; to: number[]; approvalSeq?: number }
  | { kind: "continue"; progress: Progress; dueAt: number }
  /** The task is over, and so is the run. */
  | { kind: "fail" };

export interface RecordedError {
  code: ErrorCode;
  summary: string;
  detail?: string;
}

/** A trace event: milliseconds since the attempt began, its kind, and its fields. */
export type AttemptEvent = [offsetMs: number, kind: string, fields: Record<string, Json | undefined>];

/** One row of a run's history, less its output. The first written for a task and `seq` is the truth. */
export interface Attempt {
  task: Task;
  seq: number;
  generation: number;
  step: number;
  startedAt: number;
  finishedAt: number;
  decision: Decision;
  error: RecordedError | undefined;
  outputBytes: number;
  usage: Usage;
  events: AttemptEvent[];
}

/** A task with no final row yet, and so the job that it needs. */
export interface OpenTask {
  task: Task;
  seq: number;
  progress: Progress;
  dueAt: number;
}

export function opening(plan: Plan, task: Task, seq = 0): OpenTask {
  return { task, seq, progress: { step: at(plan.nodes, task.node).step, attempt: 1, throttles: 0 }, dueAt: 0 };
}

export function awaitsApproval({ progress }: { progress: Progress }): boolean {
  return progress.approval?.kind === "awaited";
}

/**
 * The approval that a step needs when it runs at this node. A fallback's output goes on as that of the step it stands
 * in for, so unless it has an approval of its own, it is shown to whoever would have been shown that one.
 */
export function gateAt(plan: Plan, node: PlannedNode, place: number): Gate | undefined {
  let owed: Gate | undefined;
  for (let earlier = node.step; earlier !== place;) {
    const { gate, fallback = place } = at(plan.steps, earlier);
    if (gate?.when === "after") owed = gate;
    earlier = fallback;
  }
  return at(plan.steps, place).gate ?? owed;
}
