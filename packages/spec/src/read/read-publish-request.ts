import { firstProblems, type Checked } from "../checked.ts";
import { publishRequestSchema } from "../format/requests.ts";
import type { Definition } from "../format/workflow.ts";
import type { Limits } from "../limits.ts";
import { child, childSpelled } from "../place.ts";
import { NO_DEFINITION, readDefinition } from "./read-definition.ts";
import { readDocument } from "./read-document.ts";
import { readShape } from "./read-shape.ts";

export interface PublishRequest {
  definition: Definition;
  publishedBy?: string;
}

export function readPublishRequest(body: unknown, limits: Limits): Checked<PublishRequest> {
  return readDocument(body, limits, (root) => {
    const request = readShape(publishRequestSchema, root);
    const workflow = childSpelled(root, "workflow", "definition");
    const { value: definition, problems } =
      workflow.value === undefined ? NO_DEFINITION : readDefinition(workflow, child(root, "agents"), limits, "refuse");
    if (request.value === undefined || definition === undefined) {
      return { ok: false, problems: firstProblems(request.problems, problems) };
    }

    const publishedBy = request.value.published_by;
    return { ok: true, value: publishedBy === undefined ? { definition } : { definition, publishedBy }, notes: [] };
  });
}
