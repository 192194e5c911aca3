import type { Agent } from "@drover/spec";
import { textOf } from "../values.ts";
import { newestFirst } from "./history.ts";
import type { Inheritance } from "./lineage.ts";
import { outputOf, type Variable } from "./variables.ts";

/** The most that one character takes as JSON: a control character, as `\u0000`. */
const MAX_BYTES_PER_CHARACTER = 6;
const ENTRY_CHARACTERS = "Step 1: \n".length;

/** The earlier outputs that an agent's context may have room for, oldest first, and how many older ones it has not. */
export function priorOutputs(
  inheritance: Inheritance,
  policy: Agent["context"],
): Variable<{ texts: string[]; omitted: number }> {
  const selected = Math.min(inheritance.outputCount, { all: Infinity, last: 1, none: 0 }[policy.include_prior_steps]);
  const outputs: ReturnType<typeof outputOf>[] = [];
  let surelyUsed = 0;
  for (const finished of newestFirst(inheritance)) {
    if (outputs.length === selected || surelyUsed > policy.max_prior_step_chars) break;
    if (finished.decision.as !== "completed") continue;
    outputs.push(outputOf(finished));
    surelyUsed += ENTRY_CHARACTERS + Math.floor((finished.outputBytes - 2) / MAX_BYTES_PER_CHARACTER);
  }
  return {
    refs: outputs.flatMap(({ refs }) => refs),
    read: (values) => ({
      texts: outputs.toReversed().map((output) => textOf(output.read(values))),
      omitted: selected - outputs.length,
    }),
  };
}
