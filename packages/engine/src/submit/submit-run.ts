import { isConnected } from "@drover/queue";
import { readRunRequest, type RunReceipt, type RunStatus } from "@drover/spec";
import { findRunByKey } from "@drover/store";
import { v7 as timeOrderedId } from "uuid";
import { RUNS_PENDING, type Backend } from "../backend/backend.ts";
import { launchRun } from "../upkeep/launch-run.ts";
import { receiptOf } from "../views/run-summary.ts";
import type { PreparePlan } from "./prepare-plan.ts";
import { accepted } from "./refusal.ts";
import { checkSameRequest, idempotencyOf, type Submission, type Submitted } from "./submission.ts";

/** Resolves once the run is committed. Nothing here waits for Redis. */
export async function submitRun(
  backend: Backend,
  prepare: PreparePlan,
  submission: Submission,
): Promise<Submitted<RunReceipt>> {
  const { store, db, persist, redis, signals, settings } = backend;
  const { keyId, body } = submission;
  const { source, execConfig, input, state, metadata, budget } = accepted(readRunRequest(body, settings.limits));
  const draft = await prepare({ source, execConfig }, body);
  const idempotency = idempotencyOf(submission);
  const runId = timeOrderedId();

  async function asRepeat(): Promise<Submitted<RunReceipt> | undefined> {
    const first = idempotency && (await persist(() => findRunByKey(db, keyId, idempotency.key)));
    if (!first || first.id === runId) return undefined;
    checkSameRequest(idempotency, first);
    return { receipt: receiptOf(first), isRepeat: true };
  }

  // A repeat gets its run even if the workflow could no longer start here. The usual path is spared this read.
  const known = draft.isStored ? undefined : await asRepeat();
  if (known) return known;

  const { plan, planHash, workflowVersion } = await draft.store(budget);
  const status: RunStatus | undefined = await store.insertRun({
    id: runId,
    keyId,
    planHash,
    workflowVersion,
    input: JSON.stringify(input),
    state: JSON.stringify(state),
    metadata: metadata && JSON.stringify(metadata),
    idempotency,
    budget,
    canLaunch: isConnected(redis),
  });

  // With no status, either the key was used before, or this run was stored by a commit whose answer was lost.
  const repeat = status ? undefined : await asRepeat();
  if (repeat) return repeat;

  if (status === "Running") {
    launchRun(backend, plan, { runId, generation: 0, planHash, express: true }).catch(backend.onRedisError);
  } else {
    signals.send(RUNS_PENDING);
  }
  return { receipt: receiptOf({ id: runId, status: status ?? "Pending" }), isRepeat: false };
}
