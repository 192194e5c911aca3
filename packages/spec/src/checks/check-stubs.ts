import { firstProblems } from "../checked.ts";
import type { Problem } from "../errors.ts";
import type { ExecConfig } from "../format/exec-config.ts";
import type { StepIdentity } from "../format/steps/common.ts";
import type { Workflow } from "../format/workflow.ts";
import { isJsonObject } from "../json.ts";
import { child, childSpelled, type Place } from "../place.ts";
import { pointer } from "../pointer.ts";
import { quote, suggest } from "../wording.ts";

/**
 * For a request that names its workflow by reference, once that is resolved. Given the request's `body`, the pointers
 * follow its spelling of the stubs.
 */
export function checkStubKeys(workflow: Workflow, execConfig: ExecConfig, body?: unknown): Problem[] {
  if (execConfig.test === undefined) return [];
  const { path } = stubsIn({ value: isJsonObject(body) ? body : undefined, path: "" });
  return firstProblems(strayKeys(Object.keys(execConfig.test.stub_responses), path, workflow.steps));
}

export function checkWrittenStubKeys(request: Place, steps: readonly StepIdentity[]): Iterable<Problem> {
  const { value, path } = stubsIn(request);
  return isJsonObject(value) && steps.length > 0 ? strayKeys(Object.keys(value), path, steps) : [];
}

function stubsIn(request: Place): Place {
  return childSpelled(child(child(request, "exec_config"), "test"), "stub_responses", "steps");
}

function* strayKeys(keys: string[], path: string, steps: readonly StepIdentity[]): Iterable<Problem> {
  const known = new Set(steps.flatMap(({ id, order }) => [id, `step_${order}`]));
  for (const key of keys) {
    if (known.has(key)) continue;
    const fix = suggest(key, known, 'Use the id of a step, or "step_" and its order.');
    yield { path: path + pointer(key), message: `The stub ${quote(key)} names no step. ${fix}` };
  }
}
