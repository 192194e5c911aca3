import { existsSync } from "node:fs";
import type { InputLimits } from "@drover/engine/settings";
import { isJsonObject, readRunRequest } from "@drover/spec";
import { CommandError, EXIT } from "../command-error.ts";
import { readJsonOption, readText } from "./document.ts";
import { accept, type Draft, locateIn, readWorkflowDraft, withValue } from "./draft.ts";

export interface RunSources {
  input?: string;
  inputFile?: string;
  state?: string;
  agents?: string;
}

/** Everything that can be refused offline is refused here, before any server is started or called. */
export async function readRunDraft(target: string, sources: RunSources, inputLimits: InputLimits): Promise<Draft> {
  const { input, inputFile, state, agents } = sources;
  let draft = await readTargetDraft(target, agents, inputLimits);
  if (input !== undefined) draft = withValue(draft, "input", { value: input, locate: locateIn("--input") });
  if (inputFile !== undefined) {
    const value = await readText(inputFile, inputLimits.maxBodyBytes);
    draft = withValue(draft, "input", { value, locate: locateIn(inputFile) });
  }
  if (state !== undefined) {
    draft = withValue(withoutInitialState(draft), "state", readJsonOption("--state", state, inputLimits.limits));
  }
  if (draft.body.input === undefined) {
    throw new CommandError(EXIT.invalid, "A run needs an input. Give --input TEXT or --input-file FILE.");
  }
  accept(readRunRequest(draft.body, inputLimits.limits), draft);
  return draft;
}

/** `target` is a workflow file, or NAME@RANGE. */
export async function readTargetDraft(
  target: string,
  agentsFile: string | undefined,
  limits: InputLimits,
): Promise<Draft> {
  return referenceDraft(target, agentsFile) ?? readWorkflowDraft(target, agentsFile, limits);
}

/** A mistyped path with an "@" in it should be reported as a missing file, not as an unpublished workflow. */
function referenceDraft(target: string, agentsFile: string | undefined): Draft | undefined {
  const [, name, version] = /^(.+)@([^@/]+)$/.exec(target) ?? [];
  if (name === undefined || version === undefined || existsSync(target) || /\.(json|ya?ml)$/i.test(target)) {
    return undefined;
  }
  if (agentsFile !== undefined) {
    throw new CommandError(EXIT.usage, "A published workflow brings its own agents. Leave out --agents.");
  }
  return { body: { workflow_ref: { name, version } }, locate: locateIn(target) };
}

export function withoutInitialState(draft: Draft): Draft {
  if (!isJsonObject(draft.body.exec_config)) return draft;
  const { initial_state: _, ...exec_config } = draft.body.exec_config;
  return { ...draft, body: { ...draft.body, exec_config } };
}
