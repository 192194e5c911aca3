import { DroverError, type Checked, type ErrorCode, type Problem } from "@drover/spec";

const IN_DEFINITION = /^\/(workflow|definition|agents)(\/|$)/;

export function refusal(problems: readonly Problem[], code = codeFor(problems)): DroverError {
  const [first] = problems;
  const more = problems.length > 1 ? ` (and ${problems.length - 1} more; see details)` : "";
  return new DroverError(code, `${first?.path || "The body"}: ${first?.message}${more}`, problems);
}

function codeFor(problems: readonly Problem[]): ErrorCode {
  return problems.some(({ path }) => IN_DEFINITION.test(path)) ? "InvalidWorkflowDefinition" : "InvalidRequest";
}

export function accepted<T>(checked: Checked<T>): T {
  if (!checked.ok) throw refusal(checked.problems);
  return checked.value;
}
