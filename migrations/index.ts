import type { Migration } from "kysely/migration";
import * as runs from "./0001_runs.ts";
import * as laneTallies from "./0002_lane_tallies.ts";
import * as registry from "./0003_registry.ts";
import * as batchControl from "./0004_batch_control.ts";
import * as budgets from "./0005_budgets.ts";

/** Listed by hand, not found on disk, so that they are part of the bundle. */
export const migrations: Record<string, Migration> = {
  "0001_runs": runs,
  "0002_lane_tallies": laneTallies,
  "0003_registry": registry,
  "0004_batch_control": batchControl,
  "0005_budgets": budgets,
};
