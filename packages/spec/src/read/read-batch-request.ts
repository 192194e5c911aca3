import { firstProblems, type Checked } from "../checked.ts";
import { checkValueSize, sizeInBytes } from "../checks/check-sizes.ts";
import { repeatedNames } from "../checks/names.ts";
import type { Name } from "../checks/outline.ts";
import type { Problem } from "../errors.ts";
import type { BatchOptions } from "../format/batch-options.ts";
import type { ExecConfig } from "../format/exec-config.ts";
import { batchItemSchema, batchRequestSchema } from "../format/requests.ts";
import { isJsonObject, type JsonObject } from "../json.ts";
import { settingOf, type Limits } from "../limits.ts";
import { child, elements, problemAt, textAt, type Place } from "../place.ts";
import { readDocument } from "./read-document.ts";
import { checkRunValues } from "./read-run-request.ts";
import { readShape } from "./read-shape.ts";
import { readInlineDefinition, sourceOf, type WorkflowSource } from "./source.ts";

export interface BatchItem {
  id?: string;
  input: string;
  /** The item's own state, laid over the batch's `initial_state`. Items may share one object. */
  readonly state: JsonObject;
}

export interface BatchRequest {
  source: WorkflowSource;
  /** Its `initial_state` has been moved into the items. */
  execConfig: ExecConfig;
  options: BatchOptions;
  items: BatchItem[];
}

export function readBatchRequest(body: unknown, limits: Limits): Checked<BatchRequest> {
  return readDocument(body, limits, (root) => {
    const list = child(root, "items");
    if (Array.isArray(list.value) && list.value.length > limits.maxBatchItems) {
      const cause = `This has ${list.value.length} items, more than ${settingOf(limits, "maxBatchItems")}.`;
      return { ok: false, problems: [problemAt(list, `${cause} Split the batch, or raise the limit.`)] };
    }

    const request = readShape(batchRequestSchema, root);
    const inline = readInlineDefinition(root, limits);
    const shared = child(child(root, "exec_config"), "initial_state").value;
    const written = elements(list);
    const items: BatchItem[] = [];
    const problems = firstProblems(
      request.problems,
      inline.problems,
      checkRunValues(root, inline.steps, limits),
      readItemsInto(items, written, isJsonObject(shared) ? shared : undefined, limits),
      repeatedNames(idsOf(written), "Give each item its own id."),
    );
    const source = sourceOf(inline.value, request.value?.workflow_ref);
    if (request.value === undefined || source === undefined || problems.length > 0) return { ok: false, problems };

    const { initial_state: _, ...execConfig } = request.value.exec_config ?? {};
    const { budget, sample, priority, concurrency } = request.value;
    return {
      ok: true,
      value: { source, execConfig, options: { budget, sample, priority, concurrency }, items },
      notes: [],
    };
  });
}

/** Reads as its problems are drawn, so a batch in which every item is wrong is given up after the first few. */
function* readItemsInto(
  items: BatchItem[],
  written: Place[],
  shared: JsonObject | undefined,
  limits: Limits,
): Iterable<Problem> {
  const sharedBytes = shared === undefined ? 0 : sizeInBytes(shared);
  for (const place of written) {
    const { value, problems } = readShape(batchItemSchema, place);
    yield* problems;
    yield* checkValueSize(child(place, "input"), limits);
    yield* checkValueSize(child(place, "state"), limits, sharedBytes);
    if (value === undefined) continue;

    const item = withState(value.input, shared, value.state);
    if (value.id !== undefined) item.id = String(value.id);
    items.push(item);
  }
}

function withState(input: string, shared: JsonObject | undefined, own: JsonObject | undefined): BatchItem {
  if (shared === undefined || own === undefined) return { input, state: own ?? shared ?? {} };
  return {
    input,
    // Merged on demand: a copy for each item would take memory in proportion to items times shared keys.
    get state() {
      return { ...shared, ...own };
    },
  };
}

export function* idsOf(items: Place[]): Iterable<Name> {
  for (const item of items) {
    const { value, path } = child(item, "id");
    yield textAt({ value: typeof value === "number" ? String(value) : value, path });
  }
}
