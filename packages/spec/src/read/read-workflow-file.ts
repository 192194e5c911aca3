import { firstProblems, type Checked } from "../checked.ts";
import { envelopeFileSchema } from "../format/requests.ts";
import type { Definition } from "../format/workflow.ts";
import { isJsonObject, type JsonObject } from "../json.ts";
import type { Limits } from "../limits.ts";
import { child, childSpelled, type Place } from "../place.ts";
import { NO_DEFINITION, readDefinition } from "./read-definition.ts";
import { readDocument } from "./read-document.ts";
import { checkRunValues } from "./read-run-request.ts";
import { readShape } from "./read-shape.ts";

export interface WorkflowFile {
  /** Absent when the file names a published workflow. */
  definition?: Definition;
  /** As much of a run request as the file holds, in the author's spelling, with any agents under `agents`. */
  request: JsonObject;
}

const ENVELOPE_KEYS = ["workflow", "definition", "workflow_ref", "flow"];
const NO_AGENTS: Place = { value: undefined, path: "/agents" };

export function readWorkflowFile(document: unknown, limits: Limits): Checked<WorkflowFile> {
  return readDocument(document, limits, (root) =>
    ENVELOPE_KEYS.some((key) => child(root, key).value !== undefined)
      ? readEnvelope(root, limits)
      : readBareWorkflow(root, limits),
  );
}

function readBareWorkflow(root: Place<JsonObject>, limits: Limits): Checked<WorkflowFile> {
  const { value: definition, problems } = readDefinition(root, NO_AGENTS, limits, "accept");
  return definition === undefined ? { ok: false, problems } : accept(definition, { workflow: root.value });
}

function readEnvelope(root: Place<JsonObject>, limits: Limits): Checked<WorkflowFile> {
  const envelope = readShape(envelopeFileSchema, root);
  const workflow = childSpelled(root, "workflow", "definition");
  const inline =
    workflow.value === undefined ? NO_DEFINITION : readDefinition(workflow, child(root, "agents"), limits, "accept");
  const problems = firstProblems(envelope.problems, inline.problems, checkRunValues(root, inline.steps, limits));
  if (problems.length > 0) return { ok: false, problems };

  const { definition: _definition, published_by: _publishedBy, ...request } = root.value;
  if (inline.value === undefined) return { ok: true, value: { request }, notes: [] };
  return accept(inline.value, { ...request, workflow: workflow.value ?? null });
}

function accept(definition: Definition, request: JsonObject): Checked<WorkflowFile> {
  const lacksAgents = definition.agents.length === 0 && definition.workflow.steps.some((step) => step.type === "agent");
  const notes = lacksAgents ? ['The file lists no agents. A run needs them, under "agents" or with --agents.'] : [];
  return { ok: true, value: { definition, request: withAgentsBeside(request) }, notes };
}

function withAgentsBeside(request: JsonObject): JsonObject {
  if (!isJsonObject(request.workflow)) return request;
  const { agents = null, ...workflow } = request.workflow;
  return agents === null ? request : { ...request, workflow, agents };
}
