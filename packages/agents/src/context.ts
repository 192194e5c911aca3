import type { Note } from "@drover/core";
import { type Agent, type JsonObject, sortedJson } from "@drover/spec";
import { listPriorSteps, type PriorOutputs } from "./prior-steps.ts";

export interface ContextSources {
  policy: Agent["context"];
  input: string;
  /** Takes the input's place, and is shown even where the policy hides the input. */
  prompt?: string;
  prior: PriorOutputs;
  state?: JsonObject;
}

/** The user message of an agent's call. */
export function buildContext({ policy, input, prompt, prior, state = {} }: ContextSources, note: Note): string {
  const sections = Object.entries({
    "Run input": prompt ?? (policy.include_run_input ? input : ""),
    "Prior steps":
      policy.include_prior_steps === "none" ? "" : listPriorSteps(prior, policy.max_prior_step_chars, note),
    "Graph state": Object.keys(state).length === 0 ? "" : sortedJson(state),
  }).filter(([, body]) => body !== "");

  if (sections.length === 0) return prompt ?? input;
  return sections.map(([heading, body]) => `## ${heading}\n${body}`).join("\n\n");
}
