import type { Json, JsonObject } from "@drover/spec";
import type { Layout } from "./layout.ts";

/** A row of either format. */
export interface Row {
  line: number;
  layout: Layout;
  /** Undefined where the row has nothing for a column. */
  cells: readonly (Json | undefined)[];
  /** What a line of JSON has under `state`. */
  state?: JsonObject;
}
