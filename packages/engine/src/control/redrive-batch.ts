import {
  DroverError,
  ERROR_CODES,
  pointer,
  readRedriveRequest,
  type BatchRedriven,
  type Correction,
} from "@drover/spec";
import {
  readFailedPlaces,
  redriveItems,
  reopenBatch,
  replaceItems,
  resumeBatch,
  type Db,
  type Replacement,
} from "@drover/store";
import { v7 as timeOrderedId } from "uuid";
import { RUNS_PENDING, type Backend } from "../backend/backend.ts";
import type { PreparedPlan, PreparePlan } from "../submit/prepare-plan.ts";
import { accepted, refusal } from "../submit/refusal.ts";
import { viewBatch } from "../views/batch-view.ts";
import { requireStatus } from "./batch-control.ts";

const PAGE_ITEMS = 5000;

/** Pages of corrected items. It is asked again if the transaction must be repeated. */
export type Corrections = () => Iterable<Correction[]> | AsyncIterable<Correction[]>;

/**
 * Takes up a batch's failed items, all or none. With neither corrections nor a workflow they go on from their failed
 * steps; otherwise each gets a new run in its place. `uploaded` stands in for the body's `items`.
 */
export async function redriveBatch(
  backend: Backend,
  prepare: PreparePlan,
  batchId: string,
  body: unknown,
  uploaded?: Corrections,
): Promise<BatchRedriven> {
  const { db, persist, signals, settings } = backend;
  const { errorCode, source, execConfig, corrections } = accepted(readRedriveRequest(body, settings.limits));
  if (errorCode !== undefined && !Object.hasOwn(ERROR_CODES, errorCode)) {
    throw refusal([
      { path: "/error_code", message: `There is no error code "${errorCode}". See the batch's failures.` },
    ]);
  }
  const batch = await requireStatus(backend, batchId, ["Running", "Paused", "Completed"], "redriven");
  const draft = source && (await prepare({ source, execConfig }, body));
  const plan = await draft?.store(batch.budget);
  const pages = uploaded ?? (corrections && (() => pagesOf(corrections)));

  const redriven = await persist(() =>
    db.transaction().execute(async (transaction) => {
      const failed = await readFailedPlaces(transaction, batchId, errorCode);
      const count = await takeUp(transaction, batchId, failed, plan, pages);
      if (!(await reopenBatch(transaction, batchId))) {
        throw new DroverError("InvalidRunState", `Batch ${batchId} is Cancelled, so it cannot be redriven.`);
      }
      // A pause that the batch's last runs outlived must not hold these back.
      if (batch.status === "Completed") await resumeBatch(transaction, batchId);
      return count;
    }),
  );
  signals.send(RUNS_PENDING);
  return { ...(await viewBatch(backend, batchId)), redriven };
}

async function takeUp(
  db: Db,
  batchId: string,
  failed: Map<string, number>,
  plan: PreparedPlan | undefined,
  corrections: Corrections | undefined,
) {
  let [count, seen] = [0, 0];
  if (!plan && !corrections) {
    for (const page of pagesOf([...failed.values()])) count += await redriveItems(db, batchId, page);
    return count;
  }

  for await (const page of corrections?.() ?? pagesOf([...failed.keys()].map((id): Correction => ({ id })))) {
    const replacements = page.map(({ id, input, state }): Replacement => {
      const index = failed.get(id);
      const path = pointer("items", seen++, "id");
      if (index === undefined)
        throw refusal([{ path, message: `The item "${id}" is not among the failures being redriven.` }]);
      return {
        index,
        runId: timeOrderedId(),
        input: input === undefined ? undefined : JSON.stringify(input),
        state: state && JSON.stringify(state),
      };
    });
    const replaced = await replaceItems(db, batchId, replacements, plan);
    if (corrections && replaced < page.length) {
      throw new DroverError(
        "InvalidRunState",
        "Another redrive has just taken up some of these items. Nothing changed.",
      );
    }
    count += replaced;
  }
  return count;
}

function* pagesOf<Item>(items: readonly Item[]): Iterable<Item[]> {
  for (let from = 0; from < items.length; from += PAGE_ITEMS) yield items.slice(from, from + PAGE_ITEMS);
}
