import type { Json } from "@drover/spec";
import { textOf } from "../values.ts";
import { newestFirst, type Lineage } from "./lineage.ts";
import { outputOf, type Variable } from "./variables.ts";

/** The output of a run that ended at these tasks: that of its last node, or those of several, a blank line apart. */
export function runOutput(leaves: readonly Lineage[]): Variable<Json> {
  // A task with no edge to take is not last after all if a join waited for it and went on.
  const followed = new Set<string>();
  for (const leaf of leaves.length > 1 ? leaves : []) {
    for (const ancestor of newestFirst(leaf.before)) followed.add(ancestor.task.id);
  }
  const outputs = leaves
    .filter(({ task, decision }) => decision.as !== "failed" && !followed.has(task.id))
    .map(outputOf);
  const [only] = outputs;
  if (only && outputs.length === 1) return only;
  return {
    refs: outputs.flatMap(({ refs }) => refs),
    read: (values) => outputs.map((output) => textOf(output.read(values))).join("\n\n"),
  };
}
