import type { Problem } from "../errors.ts";
import type { Json } from "../json.ts";
import { settingOf, type Limits } from "../limits.ts";
import { child, problemAt, type Place } from "../place.ts";
import { graphPlace } from "./outline.ts";

const ENTRIES_PER_STEP = 10;
const MAX_BYTES_PER_CHAR = 3;
const SPLIT_OR_RAISE = "Split the workflow, or raise the limit.";

const encoder = new TextEncoder();

const lengthOf = ({ value }: Place) => (Array.isArray(value) ? value.length : 0);

/** Looks only at the lengths of lists, so that an oversized definition is refused before any of it is read. */
export function* checkDefinitionSize(workflow: Place, agents: Place, limits: Limits): Iterable<Problem> {
  const graph = graphPlace(workflow);
  const lists: [list: Place, perStep: number][] = [
    [child(workflow, "steps"), 1],
    [child(graph, "nodes"), 1],
    [child(graph, "join_nodes"), 1],
    [child(graph, "edges"), ENTRIES_PER_STEP],
    [child(workflow, "external_bindings"), ENTRIES_PER_STEP],
    [agents, ENTRIES_PER_STEP],
  ];
  for (const [list, perStep] of lists) {
    if (lengthOf(list) <= perStep * limits.maxSteps) continue;
    const limit = `${perStep === 1 ? "" : `${perStep} times `}${settingOf(limits, "maxSteps")}`;
    yield problemAt(list, `This has ${lengthOf(list)} entries, more than ${limit}. ${SPLIT_OR_RAISE}`);
  }
}

/** A node with an `agent_id` adds a step, so two lists that are each within the limit can pass it together. */
export function* checkStepCount(workflow: Place, stepCount: number, limits: Limits): Iterable<Problem> {
  if (stepCount <= limits.maxSteps) return;
  const cause = `With the nodes that name an agent there are ${stepCount} steps`;
  yield problemAt(workflow, `${cause}, more than ${settingOf(limits, "maxSteps")}. ${SPLIT_OR_RAISE}`);
}

export function sizeInBytes(value: Json): number {
  return encoder.encode(textOf(value)).length;
}

/** `sharedBytes` is the size of what the value is laid over. */
export function* checkValueSize(place: Place, limits: Limits, sharedBytes = 0): Iterable<Problem> {
  if (place.value === undefined) return;
  const text = textOf(place.value);
  if (sharedBytes + text.length * MAX_BYTES_PER_CHAR <= limits.maxValueBytes) return;
  const bytes = sharedBytes + sizeInBytes(text);
  if (bytes <= limits.maxValueBytes) return;
  const cause = `This is ${bytes} bytes${sharedBytes > 0 ? " with the initial state" : ""}`;
  yield problemAt(place, `${cause}, more than ${settingOf(limits, "maxValueBytes")}. Shorten it, or raise the limit.`);
}

function textOf(value: Json): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}
