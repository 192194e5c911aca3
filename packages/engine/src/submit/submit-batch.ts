import { readBatchRequest, type BatchItem, type BatchReceipt } from "@drover/spec";
import { findBatchByKey, insertBatch, type NewItem } from "@drover/store";
import { v7 as timeOrderedId } from "uuid";
import { RUNS_PENDING, type Backend } from "../backend/backend.ts";
import type { PreparePlan } from "./prepare-plan.ts";
import { accepted } from "./refusal.ts";
import { checkSameRequest, idempotencyOf, type Submission, type Submitted } from "./submission.ts";

const PAGE_ITEMS = 5000;
const PAGE_CHARS = 4 * 1024 * 1024;

/** Resolves once the batch and all its runs are committed. */
export async function submitBatch(
  { db, persist, signals, settings }: Backend,
  prepare: PreparePlan,
  submission: Submission,
): Promise<Submitted<BatchReceipt>> {
  const { keyId, body } = submission;
  const { source, execConfig, items } = accepted(readBatchRequest(body, settings.limits));
  const idempotency = idempotencyOf(submission);
  const id = timeOrderedId();

  async function asRepeat(): Promise<Submitted<BatchReceipt> | undefined> {
    const first = idempotency && (await persist(() => findBatchByKey(db, keyId, idempotency.key)));
    if (!first || first.id === id) return undefined;
    checkSameRequest(idempotency, first);
    return { receipt: { batch_id: first.id, total: first.total }, isRepeat: true };
  }

  // A repeat gets its batch even if the workflow could no longer start here.
  const known = await asRepeat();
  if (known) return known;

  const draft = await prepare({ source, execConfig }, body);
  const { planHash, workflowVersion } = await draft.store();
  const batch = { id, keyId, planHash, workflowVersion, total: items.length, idempotency };
  const repeat = (await persist(() => insertBatch(db, batch, pagesOf(items)))) ? undefined : await asRepeat();
  if (repeat) return repeat;

  signals.send(RUNS_PENDING);
  return { receipt: { batch_id: batch.id, total: batch.total }, isRepeat: false };
}

function* pagesOf(items: readonly BatchItem[]): Iterable<NewItem[]> {
  let [page, chars]: [NewItem[], number] = [[], 0];
  for (const { id, input, state } of items) {
    const item = { runId: timeOrderedId(), id, input: JSON.stringify(input), state: JSON.stringify(state) };
    chars += item.input.length + item.state.length;
    if (page.push(item) === PAGE_ITEMS || chars >= PAGE_CHARS) {
      yield page;
      [page, chars] = [[], 0];
    }
  }
  if (page.length > 0) yield page;
}
