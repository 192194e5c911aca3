import { NO_USAGE } from "@drover/core";
import { checkJson, DroverError, hasEnded, settingOf, type Json, type RunReceipt } from "@drover/spec";
import { recordAnswer, type NewAttempt } from "@drover/store";
import { nanoid } from "nanoid";
import { RUNS_PENDING, type Backend } from "../backend/backend.ts";
import { refusal } from "../submit/refusal.ts";
import { asksOf, type Ask } from "../views/interrupts.ts";
import { readRecord, type RunRecord } from "../views/run-record.ts";
import { receiptOf, requireRun, runTimestamp } from "../views/run-summary.ts";

export interface Answer {
  approvalKey: string;
  approved: boolean;
  data: Json;
  /** Picks one of several requests that share the key. */
  interruptId: string | undefined;
}

/** Records a person's answer. The first answer stands, and a worker acts on it. */
export async function approve(backend: Backend, runId: string, answer: Answer): Promise<RunReceipt> {
  const { db, persist, store, signals, settings } = backend;
  const { limits } = settings;
  const tooDeep = checkJson(answer.data, limits, "/data");
  if (tooDeep) throw refusal([tooDeep]);
  const output = JSON.stringify(answer.data);
  if (Buffer.byteLength(output) > limits.maxValueBytes) {
    throw refusal([{ path: "/data", message: `This is larger than ${settingOf(limits, "maxValueBytes")}.` }]);
  }

  const record = await readRecord(backend, await requireRun(backend, runId));
  const row = answerRow(openAsk(record, answer), answer, output, record.run.generation);
  if ((await persist(() => recordAnswer(db, runId, row))) === "too_late") {
    const winner = await store.readAttempt({ runId, taskId: row.task.id, seq: row.seq });
    if (winner?.writer !== row.writer) throw closed(runId, answer.approvalKey, winner);
  }
  signals.send(RUNS_PENDING);
  return receiptOf({ id: runId, status: "Pending" });
}

function openAsk(record: RunRecord, { approvalKey, interruptId }: Answer): Ask {
  const { id: runId, status } = record.run;
  const asks = asksOf(record).filter(({ id, gate }) => gate.approvalKey === approvalKey && (interruptId ?? id) === id);
  const [ask, ...others] = asks.filter(({ sequel }) => !sequel);
  if (asks.length === 0) {
    const which = interruptId === undefined ? "" : ` and the id "${interruptId}"`;
    throw new DroverError(
      "ApprovalNotFound",
      `Run ${runId} has asked for no approval with the key "${approvalKey}"${which}.`,
    );
  }
  if (!ask || hasEnded(status)) throw closed(runId, approvalKey, (ask ?? asks.at(-1))?.sequel);
  if (others.length > 0) {
    const ids = [ask, ...others].map(({ id }) => id).join(", ");
    throw new DroverError(
      "InvalidRunState",
      `Several approvals wait under "${approvalKey}". Send one as interrupt_id: ${ids}.`,
    );
  }
  if (Date.now() >= ask.expiresAt) {
    throw new DroverError("HumanTimeout", `The approval "${approvalKey}" expired at ${runTimestamp(ask.expiresAt)}.`);
  }
  return ask;
}

function closed(runId: string, key: string, sequel: Ask["sequel"]): DroverError {
  if (!sequel) return new DroverError("InvalidRunState", `Run ${runId} has ended, so "${key}" cannot be answered.`);
  if (sequel.error) return new DroverError("HumanTimeout", `The approval "${key}" has expired.`);
  return new DroverError("AlreadyApproved", `The approval "${key}" was decided at ${runTimestamp(sequel.finishedAt)}.`);
}

function answerRow(
  { row, progress }: Ask,
  { approvalKey, approved }: Answer,
  output: string,
  generation: number,
): NewAttempt {
  const [seq, now] = [row.seq + 1, Date.now()];
  return {
    task: row.task,
    seq,
    generation,
    step: row.step,
    writer: nanoid(12),
    startedAt: now,
    finishedAt: now,
    decision: {
      kind: "continue",
      progress: { ...progress, approval: { kind: approved ? "granted" : "refused", seq } },
      dueAt: 0,
    },
    error: undefined,
    output,
    outputBytes: Buffer.byteLength(output),
    usage: NO_USAGE,
    events: [[0, "ApprovalDecided", { approval_key: approvalKey, approved }]],
  };
}
