import { firstProblems, type Checked } from "../checked.ts";
import { uploadRequestSchema } from "../format/requests.ts";
import type { JsonObject } from "../json.ts";
import type { Limits } from "../limits.ts";
import type { BatchRequest } from "./read-batch-request.ts";
import { readDocument } from "./read-document.ts";
import { checkRunValues } from "./read-run-request.ts";
import { readShape } from "./read-shape.ts";
import { readInlineDefinition, sourceOf } from "./source.ts";

export interface UploadRequest extends Omit<BatchRequest, "items"> {
  sharedState: JsonObject | undefined;
}

/** A batch request whose items come in a file. */
export function readUploadRequest(body: unknown, limits: Limits): Checked<UploadRequest> {
  return readDocument(body, limits, (root) => {
    const request = readShape(uploadRequestSchema, root);
    const inline = readInlineDefinition(root, limits);
    const problems = firstProblems(request.problems, inline.problems, checkRunValues(root, inline.steps, limits));
    const source = sourceOf(inline.value, request.value?.workflow_ref);
    if (request.value === undefined || source === undefined || problems.length > 0) return { ok: false, problems };

    const { initial_state: sharedState, ...execConfig } = request.value.exec_config ?? {};
    const { budget, sample, priority, concurrency } = request.value;
    const options = { budget, sample, priority, concurrency };
    return { ok: true, value: { source, execConfig, options, sharedState }, notes: [] };
  });
}
