import { at, inherit, isFinished, lookUp, newestFirst, outputOf, stateOf, textOf, traceLineages } from "@drover/core";
import type { Finished, Lineage } from "@drover/core";
import { parseStored, type Limits, type RunResponse } from "@drover/spec";
import type { JsonText } from "@drover/store";
import { readVariable } from "../scope/read-variable.ts";
import type { RunRecord } from "./run-record.ts";

/** What a completed run came to. The state is that of a join of all its last nodes. */
export async function resultOf(record: RunRecord, output: JsonText, limits: Limits): Promise<RunResponse["result"]> {
  const { plan, rows, replayed, text } = record;
  const lineages = new Map<string, Lineage>();
  traceLineages(plan, rows.filter(isFinished), lineages);
  const leaves = replayed.kind === "end" ? replayed.leaves : [];
  const end = inherit(
    plan,
    leaves.map((id) => lookUp(lineages, id)),
  );

  const latest = new Map<string, Finished>();
  for (const finished of newestFirst(end)) {
    const { id } = at(plan.steps, at(plan.nodes, finished.task.node).step);
    if (finished.decision.as === "completed" && !latest.has(id)) latest.set(id, finished);
  }

  let roomBytes = 2 * limits.maxValueBytes;
  const omitted: string[] = [];
  const shown = [...latest].toReversed().filter(([id, { outputBytes }]) => {
    if (outputBytes > roomBytes) omitted.push(id);
    else roomBytes -= outputBytes;
    return omitted.at(-1) !== id;
  });
  const [state, outputs] = await Promise.all([
    readVariable(text, stateOf(end)),
    Promise.all(shown.map(async ([id, finished]) => [id, await readVariable(text, outputOf(finished))] as const)),
  ]);
  return {
    output: textOf(parseStored(output)),
    state,
    step_outputs: Object.fromEntries(outputs),
    step_outputs_omitted: omitted.length > 0 ? omitted : undefined,
    step_count: end.outputCount,
  };
}
