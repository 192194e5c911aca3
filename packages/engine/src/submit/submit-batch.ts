import { sheetOfItems } from "@drover/items";
import { readBatchRequest, type BatchItem, type BatchReceipt } from "@drover/spec";
import { findBatchByKey, insertBatch, type NewBatch, type NewItem } from "@drover/store";
import { v7 as timeOrderedId } from "uuid";
import { RUNS_PENDING, type Backend } from "../backend/backend.ts";
import type { PreparePlan } from "./prepare-plan.ts";
import { accepted } from "./refusal.ts";
import { checkSameRequest, idempotencyOf, type Submission, type Submitted } from "./submission.ts";

const PAGE_ITEMS = 5000;
const PAGE_CHARS = 4 * 1024 * 1024;

export async function submitBatch(
  backend: Backend,
  prepare: PreparePlan,
  submission: Submission,
): Promise<Submitted<BatchReceipt>> {
  const { keyId, body } = submission;
  const { source, execConfig, options, items } = accepted(readBatchRequest(body, backend.settings.limits));
  const idempotency = idempotencyOf(submission);
  // A repeat gets its batch even if the workflow could no longer start here.
  const repeat = await findRepeat(backend, { keyId, idempotency });
  if (repeat) return repeat;

  const draft = await prepare({ source, execConfig }, body);
  const { planHash, workflowVersion } = await draft.store(options.budget);
  const columns = JSON.stringify(sheetOfItems(items));
  const batch = { ...options, keyId, planHash, workflowVersion, total: items.length, columns, idempotency };
  return storeBatch(backend, batch, () => pagesOf(items));
}

/** Resolves once the batch and all its runs are committed. `pages` is asked again if the transaction must be repeated. */
export async function storeBatch(
  backend: Backend,
  given: Omit<NewBatch, "id">,
  pages: () => Iterable<NewItem[]> | AsyncIterable<NewItem[]>,
): Promise<Submitted<BatchReceipt>> {
  const { db, persist, signals } = backend;
  const batch = { ...given, id: timeOrderedId() };
  const inserted = await persist(() => insertBatch(db, batch, pages()));
  // Either the key was used before, or this batch was stored by a commit whose answer was lost.
  const repeat = inserted ? undefined : await findRepeat(backend, batch);
  if (repeat && repeat.receipt.batch_id !== batch.id) return repeat;

  signals.send(RUNS_PENDING);
  return { receipt: { batch_id: batch.id, total: batch.total }, isRepeat: false };
}

async function findRepeat(
  { db, persist }: Backend,
  { keyId, idempotency }: Pick<NewBatch, "keyId" | "idempotency">,
): Promise<Submitted<BatchReceipt> | undefined> {
  const first = idempotency && (await persist(() => findBatchByKey(db, keyId, idempotency.key)));
  if (!first) return undefined;
  checkSameRequest(idempotency, first);
  return { receipt: { batch_id: first.id, total: first.total }, isRepeat: true };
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
