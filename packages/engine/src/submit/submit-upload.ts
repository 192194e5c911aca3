import { createHash, type Hash } from "node:crypto";
import { needsOf, readItems, Spool, type Item, type ItemSource } from "@drover/items";
import { readUploadRequest, sortedJson, type BatchReceipt } from "@drover/spec";
import type { NewItem } from "@drover/store";
import type { Backend } from "../backend/backend.ts";
import type { PreparePlan } from "./prepare-plan.ts";
import { accepted } from "./refusal.ts";
import { runIds } from "./run-ids.ts";
import type { Submission, Submitted } from "./submission.ts";
import { storeBatch } from "./submit-batch.ts";

/**
 * The whole file is checked and spooled before Postgres sees any of it. So a slow client holds no connection, and a bad
 * row or a broken upload leaves nothing to undo.
 */
export async function submitUpload(
  backend: Backend,
  prepare: PreparePlan,
  { keyId, idempotencyKey: key, body }: Submission,
  { format, bytes, options: itemOptions }: ItemSource,
): Promise<Submitted<BatchReceipt>> {
  const { limits } = backend.settings;
  const { source, execConfig, options, sharedState } = accepted(readUploadRequest(body, limits));
  const draft = await prepare({ source, execConfig }, body);
  const { plan, planHash, workflowVersion } = await draft.store(options.budget);

  const hash = createHash("sha256").update(sortedJson({ body, format, itemOptions }));
  const spool = await Spool.open<Item>();
  try {
    const { total, sheet } = await readItems(
      { format, bytes: hashing(bytes, hash), options: itemOptions },
      { needs: needsOf(plan), limits, sharedState },
      (items) => spool.append(items),
    );
    const idempotency = key === undefined ? undefined : { key, requestHash: hash.digest("base64url") };
    const batch = { ...options, keyId, planHash, workflowVersion, total, columns: JSON.stringify(sheet), idempotency };
    return await storeBatch(backend, batch, () => newItemsIn(spool));
  } finally {
    await spool.close();
  }
}

async function* hashing(bytes: AsyncIterable<Uint8Array>, hash: Hash): AsyncGenerator<Uint8Array> {
  for await (const chunk of bytes) {
    hash.update(chunk);
    yield chunk;
  }
}

async function* newItemsIn(spool: Spool<Item>): AsyncGenerator<NewItem[]> {
  const nextId = runIds();
  for await (const items of spool.pages()) {
    yield items.map(({ id, input, state }) => ({ runId: nextId(), id, input: JSON.stringify(input), state }));
  }
}
