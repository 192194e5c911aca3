import { needsOf, readCorrections, Spool, type ItemSource } from "@drover/items";
import { readRedriveRequest, type BatchRedriven, type Correction } from "@drover/spec";
import type { Backend } from "../backend/backend.ts";
import type { PreparePlan } from "../submit/prepare-plan.ts";
import { accepted, refusal } from "../submit/refusal.ts";
import { sheetOf } from "../views/batch-export.ts";
import { requireBatch } from "../views/batch-view.ts";
import { redriveBatch } from "./redrive-batch.ts";

/** A redrive whose corrected items come in a file. Like a new batch's, they are all spooled before any is stored. */
export async function redriveWithUpload(
  backend: Backend,
  prepare: PreparePlan,
  batchId: string,
  body: unknown,
  items: ItemSource,
): Promise<BatchRedriven> {
  const { limits } = backend.settings;
  const { source, execConfig, corrections } = accepted(readRedriveRequest(body, limits));
  if (corrections) throw refusal([{ path: "/items", message: "The items are in the file. Remove these." }]);
  const { planHash } = await requireBatch(backend, batchId);
  const draft = source && (await prepare({ source, execConfig }, body));
  const plan = draft ? (await draft.store()).plan : await backend.planOf(planHash);
  const purpose = { sheet: await sheetOf(backend, batchId), needs: needsOf(plan), limits };

  const spool = await Spool.open<Correction>();
  try {
    await readCorrections(items, purpose, (page) => spool.append(page));
    return await redriveBatch(backend, prepare, batchId, body, () => spool.pages());
  } finally {
    await spool.close();
  }
}
