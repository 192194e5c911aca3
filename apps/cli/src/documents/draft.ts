import type { InputLimits } from "@drover/engine/settings";
import { type Checked, DroverError, isJsonObject, type JsonObject, type Problem, readWorkflowFile } from "@drover/spec";
import { type Document, type Locate, readDocument } from "./document.ts";
import { FileError } from "./file-error.ts";

/** A request put together from files and options. `locate` takes a pointer into `body` back to where it was written. */
export interface Draft {
  body: JsonObject;
  locate: Locate;
}

export async function readWorkflowDraft(
  file: string,
  agentsFile: string | undefined,
  inputLimits: InputLimits,
): Promise<Draft & { notes: string[] }> {
  const document = await readDocument(file, inputLimits);
  const read = accept(readWorkflowFile(document.value, inputLimits.limits), document);
  const draft = toDraft(read.value.request, document);
  if (agentsFile === undefined) return { ...draft, notes: read.notes };

  const agents = await readDocument(agentsFile, inputLimits);
  const list = isJsonObject(agents.value) ? agents.value.agents : undefined;
  const whole =
    list === undefined
      ? withValue(draft, "agents", agents)
      : withValue(draft, "agents", { value: list, locate: under("/agents", agents) });
  return { ...whole, notes: accept(readWorkflowFile(whole.body, inputLimits.limits), whole).notes };
}

/** Sets one key of the body from another source, whose root that key then stands for. */
export function withValue(draft: Draft, key: string, source: Document): Draft {
  return { body: { ...draft.body, [key]: source.value }, locate: divert(key, source.locate, draft.locate) };
}

/** For a source that has no lines to point at. */
export function locateIn(source: string): Locate {
  return (problems) => problems.map((problem) => ({ file: source, ...problem }));
}

export function accept<Value>(checked: Checked<Value>, { locate }: Pick<Draft, "locate">) {
  if (checked.ok) return checked;
  throw new FileError("InvalidWorkflowDefinition", locate(checked.problems));
}

/** The API knows things that offline validation cannot, such as which tools exist. Its pointers are located too. */
export async function send<Answer>(draft: Draft, call: (body: JsonObject) => Promise<Answer>): Promise<Answer> {
  try {
    return await call(draft.body);
  } catch (error) {
    if (!(error instanceof DroverError) || error.details.length === 0) throw error;
    throw new FileError(error.code, draft.locate(error.details));
  }
}

/** A request has its workflow at /workflow and its agents at /agents, wherever the file had them. */
function toDraft(body: JsonObject, document: Document): Draft {
  const written = isJsonObject(document.value) ? document.value : {};
  const key = ["workflow", "definition"].find((candidate) => isJsonObject(written[candidate]));
  const workflowPath = key === undefined ? "" : `/${key}`;
  const agentsPath = Array.isArray(written.agents) ? "/agents" : `${workflowPath}/agents`;
  const locateRest = divert("agents", under(agentsPath, document), document.locate);
  return { body, locate: divert("workflow", under(workflowPath, document), locateRest) };
}

function under(prefix: string, document: Document): Locate {
  return (problems) => document.locate(problems.map(({ path, message }) => ({ path: prefix + path, message })));
}

function divert(key: string, inside: Locate, outside: Locate): Locate {
  const isInside = ({ path }: Problem) => `${path}/`.startsWith(`/${key}/`);
  return (problems) => [
    ...inside(problems.filter(isInside).map(({ path, message }) => ({ path: path.slice(key.length + 1), message }))),
    ...outside(problems.filter((problem) => !isInside(problem))),
  ];
}
