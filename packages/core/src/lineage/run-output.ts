import type { Json } from "@drover/spec";
import { textOf } from "../values.ts";
import type { Lineage } from "./lineage.ts";
import { outputOf, type Variable } from "./variables.ts";

/** The output of a run that ended at these tasks: that of its last node, or those of several, a blank line apart. */
export function runOutput(leaves: readonly Lineage[]): Variable<Json> {
  // A task with no edge to take is not last after all if a join waited for it and went on.
  const followed = ancestorsOf(leaves.length > 1 ? leaves : []);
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

function ancestorsOf(lineages: readonly Lineage[]): Set<string> {
  const ids = new Set<string>();
  const unvisited = [...lineages];
  for (const { before } of unvisited) {
    for (const parent of before.parents) {
      if (!ids.has(parent.task.id)) unvisited.push(parent);
      ids.add(parent.task.id);
    }
  }
  return ids;
}
