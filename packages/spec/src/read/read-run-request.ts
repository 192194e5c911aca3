import { firstProblems, type Checked } from "../checked.ts";
import { checkValueSize } from "../checks/check-sizes.ts";
import { checkWrittenStubKeys } from "../checks/check-stubs.ts";
import type { Problem } from "../errors.ts";
import type { Budget } from "../format/batch-options.ts";
import type { ExecConfig } from "../format/exec-config.ts";
import { runRequestSchema } from "../format/requests.ts";
import type { StepIdentity } from "../format/steps/common.ts";
import type { JsonObject } from "../json.ts";
import type { Limits } from "../limits.ts";
import { child, type Place } from "../place.ts";
import { readDocument } from "./read-document.ts";
import { readShape } from "./read-shape.ts";
import { readInlineDefinition, sourceOf, type WorkflowSource } from "./source.ts";

export interface RunRequest {
  source: WorkflowSource;
  input: string;
  state: JsonObject;
  /** Its `initial_state` has been moved to `state`. */
  execConfig: ExecConfig;
  metadata?: JsonObject;
  budget?: Budget;
}

export function readRunRequest(body: unknown, limits: Limits): Checked<RunRequest> {
  return readDocument(body, limits, (root) => {
    const request = readShape(runRequestSchema, root);
    const inline = readInlineDefinition(root, limits);
    const problems = firstProblems(request.problems, inline.problems, checkRunValues(root, inline.steps, limits));
    const source = sourceOf(inline.value, request.value?.workflow_ref);
    if (request.value === undefined || source === undefined || problems.length > 0) return { ok: false, problems };

    const { input, state, metadata, budget, exec_config: { initial_state, ...execConfig } = {} } = request.value;
    const value = {
      source,
      input,
      state: state ?? initial_state ?? {},
      execConfig,
      ...(metadata && { metadata }),
      ...(budget && { budget }),
    };
    return { ok: true, value, notes: [] };
  });
}

/** What a schema cannot check in a request: sizes, which are settings, and stubs, which need the workflow. */
export function* checkRunValues(request: Place, steps: readonly StepIdentity[], limits: Limits): Iterable<Problem> {
  for (const key of ["input", "state", "metadata"]) yield* checkValueSize(child(request, key), limits);
  yield* checkValueSize(child(child(request, "exec_config"), "initial_state"), limits);
  yield* checkWrittenStubKeys(request, steps);
}
