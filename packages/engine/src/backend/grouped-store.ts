import * as store from "@drover/store";
import { grouped } from "./group.ts";
import type { Persist } from "./persist.ts";

export type GroupedStore = ReturnType<typeof groupStore>;

/** The operations on the path of every run. Each is called for one item and sent for many. */
export function groupStore(db: store.Db, persist: Persist) {
  function group<Item, Result = void>(
    operation: (db: store.Db, items: readonly Item[]) => Promise<Result[] | void>,
    weigh?: (item: Item) => number,
  ) {
    const send = (items: Item[]) => persist(() => operation(db, items));
    return grouped<Item, Result>(send, { weigh, blamesAll: store.isUnavailable });
  }

  return {
    savePlan: group(store.savePlans, ({ source }) => source.length),
    readPlanSource: group(store.readPlanSources),
    readCatalogue: group(store.readCatalogues),
    insertRun: group(store.insertRuns, (run) => run.input.length + run.state.length + (run.metadata?.length ?? 0)),
    readRun: group(store.readRuns),
    readHead: group(store.readHeads),
    parkRun: group(store.parkRuns),
    setAside: group(store.setRunsAside),
    reserve: group(store.reserve),
    settle: group(store.settle),
    chargeUnreserved: group(store.chargeUnreserved),
    checkJob: group(store.checkJobs),
    commit: group(store.commit, ({ attempt, change }) => {
      return (attempt?.outputBytes ?? 0) + (change?.kind === "complete" ? change.output.length : 0);
    }),
    recordAbandoned: group(store.recordAbandoned),
    readAttempt: group(store.readAttempts),
    readAncestry: group(store.readAncestries),
    readHistory: group(store.readHistories),
    readValue: group(store.readValues),
  };
}
