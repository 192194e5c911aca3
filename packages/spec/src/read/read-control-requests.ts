import { firstProblems, type Checked } from "../checked.ts";
import { checkValueSize } from "../checks/check-sizes.ts";
import { repeatedNames } from "../checks/names.ts";
import type { Problem } from "../errors.ts";
import type { Budget } from "../format/batch-options.ts";
import type { ExecConfig } from "../format/exec-config.ts";
import { redriveRequestSchema, resumeRequestSchema } from "../format/requests.ts";
import type { JsonObject } from "../json.ts";
import type { Limits } from "../limits.ts";
import { child, elements, problemAt, type Place } from "../place.ts";
import { idsOf } from "./read-batch-request.ts";
import { readDocument } from "./read-document.ts";
import { checkRunValues } from "./read-run-request.ts";
import { readShape } from "./read-shape.ts";
import { readInlineDefinition, sourceOf, type WorkflowSource } from "./source.ts";

/** The body, if any, of a batch's resume or a run's redrive. */
export function readResumeRequest(body: unknown, limits: Limits): Checked<{ budget?: Budget }> {
  return readDocument(body ?? {}, limits, (root) => {
    const { value, problems } = readShape(resumeRequestSchema, root);
    return value === undefined ? { ok: false, problems: firstProblems(problems) } : { ok: true, value, notes: [] };
  });
}

export interface Correction {
  id: string;
  input?: string;
  state?: JsonObject;
}

export interface RedriveRequest {
  errorCode: string | undefined;
  source: WorkflowSource | undefined;
  execConfig: ExecConfig;
  corrections: Correction[] | undefined;
}

export function readRedriveRequest(body: unknown, limits: Limits): Checked<RedriveRequest> {
  return readDocument(body ?? {}, limits, (root) => {
    const request = readShape(redriveRequestSchema, root);
    const inline = readInlineDefinition(root, limits);
    const problems = firstProblems(
      request.problems,
      inline.problems,
      checkRunValues(root, inline.steps, limits),
      checkCorrections(root, limits),
    );
    if (request.value === undefined || problems.length > 0) return { ok: false, problems };

    const { error_code: errorCode, workflow_ref: ref, exec_config: execConfig = {}, items } = request.value;
    const corrections = items?.map(({ id, input, state }) => ({ id: String(id), input, state }));
    return { ok: true, value: { errorCode, source: sourceOf(inline.value, ref), execConfig, corrections }, notes: [] };
  });
}

function* checkCorrections(request: Place, limits: Limits): Iterable<Problem> {
  const shared = child(child(request, "exec_config"), "initial_state");
  if (shared.value !== undefined) yield problemAt(shared, 'Items keep their state. To change it, send "items".');
  const items = elements(child(request, "items"));
  for (const item of items) for (const key of ["input", "state"]) yield* checkValueSize(child(item, key), limits);
  yield* repeatedNames(idsOf(items), "Correct each item once.");
}
