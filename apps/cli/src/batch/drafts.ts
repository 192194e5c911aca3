import { readInputLimits } from "@drover/engine/settings";
import { type Budget, isJsonObject, type Json, readRedriveRequest, readUploadRequest } from "@drover/spec";
import { CommandError, EXIT } from "../command-error.ts";
import { accept, type Draft, locateIn, withValue } from "../documents/draft.ts";
import { readTargetDraft, withoutInitialState } from "../documents/run-draft.ts";
import type { BudgetOptions, RedriveOptions, RunOptions } from "./options.ts";

export function budgetOf({ maxCost, maxTokens }: BudgetOptions): Budget | undefined {
  if ((maxCost ?? maxTokens) === undefined) return undefined;
  return { ...(maxCost && { max_cost_usd: maxCost }), ...(maxTokens && { max_tokens: maxTokens }) };
}

/** Of a file that is a whole run request, the input is left out, and the state lies under each item's own. */
export async function readBatchDraft(target: string, options: RunOptions): Promise<Draft> {
  const inputLimits = readInputLimits(process.env);
  const { body: file, locate } = await readTargetDraft(target, options.agents, inputLimits);
  const { input: _input, metadata: _metadata, state, ...body } = file;
  if (isJsonObject(state)) body.exec_config = { ...objectIn(body.exec_config), initial_state: state };

  const budget = budgetOf(options);
  let draft = withOption({ body, locate }, "budget", budget && { ...objectIn(body.budget), ...budget }, "--max-cost");
  for (const key of ["sample", "priority", "concurrency"] as const)
    draft = withOption(draft, key, options[key], `--${key}`);
  accept(readUploadRequest(draft.body, inputLimits.limits), draft);
  return draft;
}

export async function readRedriveDraft({ workflow, agents, error }: RedriveOptions): Promise<Draft> {
  if (workflow === undefined && agents !== undefined)
    throw new CommandError(EXIT.usage, "--agents goes with --workflow.");
  const inputLimits = readInputLimits(process.env);
  const { body: file, locate } =
    workflow === undefined
      ? { body: {}, locate: locateIn("The request") }
      : withoutInitialState(await readTargetDraft(workflow, agents, inputLimits));
  // The items keep their own input and state, and the batch its budget.
  const body = Object.fromEntries(
    Object.entries(file).filter(([key]) => !["input", "state", "metadata", "budget"].includes(key)),
  );
  const draft = withOption({ body, locate }, "error_code", error, "--error");
  accept(readRedriveRequest(draft.body, inputLimits.limits), draft);
  return draft;
}

/** The API's complaints about rows are then put to the file that has them. */
export function withItemsFrom(file: string, draft: Draft): Draft {
  const inFile = (problems: readonly { message: string }[]) =>
    problems.map(({ message }) => ({ file, path: "", message }));
  return { ...draft, locate: withValue(draft, "items", { value: null, locate: inFile }).locate };
}

function withOption(draft: Draft, key: string, value: Json | undefined, option: string): Draft {
  return value === undefined ? draft : withValue(draft, key, { value, locate: locateIn(option) });
}

function objectIn(value: Json | undefined) {
  return isJsonObject(value) ? value : {};
}
