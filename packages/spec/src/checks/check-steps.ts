import type { Problem } from "../errors.ts";
import { problemAt } from "../place.ts";
import { standbySteps } from "../standby.ts";
import { quote } from "../wording.ts";
import { danglingNames, repeatedNames } from "./names.ts";
import type { Outline, StepOutline } from "./outline.ts";

const MAX_SHOWN_HOPS = 8;

export function* checkSteps({ path, steps, graph, bindings }: Outline): Iterable<Problem> {
  const writtenIds = steps.map((step) => step.writtenId);
  const bindingIds = bindings.map((binding) => binding.id);
  const mentions = [
    ...steps.map((step) => step.fallback),
    ...(graph?.nodes ?? []).map((node) => node.step),
    ...bindings.map((binding) => binding.step),
  ];

  yield* repeatedNames(writtenIds, "Give each step its own id.");
  yield* repeatedNames(bindingIds, "Give each binding its own id.");
  yield* danglingNames(mentions, new Set(steps.map((step) => step.id)), "step");
  yield* fallbackCycles(steps);
  if (graph === undefined && steps.length > 0 && allOnStandby(steps)) {
    const message = 'Every step is on standby, so nothing would run. Remove "standby" from one of them.';
    yield { path: `${path}/steps`, message };
  }
}

/** A step has at most one fallback, so a walk that meets an earlier walk can find nothing new. */
function* fallbackCycles(steps: StepOutline[]): Iterable<Problem> {
  const fallbacks = new Map(steps.map((step) => [step.id, step.fallback]));
  const visited = new Set<string>();

  for (const start of fallbacks.keys()) {
    const walk: string[] = [];
    let id: string | undefined = start;
    for (; id !== undefined && !visited.has(id); id = fallbacks.get(id)?.value) {
      visited.add(id);
      walk.push(id);
    }
    if (id === undefined || !walk.includes(id)) continue;

    const cycle = walk.slice(walk.indexOf(id));
    const closing = fallbacks.get(cycle.at(-1) ?? id);
    const hops = [...cycle.slice(0, MAX_SHOWN_HOPS).map(quote), ...(cycle.length > MAX_SHOWN_HOPS ? ["…"] : [])];
    const message = `The fallbacks form a cycle: ${[...hops, quote(id)].join(" -> ")}. Remove one of them.`;
    if (closing !== undefined) yield problemAt(closing, message);
  }
}

function allOnStandby(steps: StepOutline[]): boolean {
  const standby = standbySteps({ steps: steps.map((step) => ({ ...step, fallback_step_id: step.fallback?.value })) });
  return steps.every((step) => standby.has(step.id));
}
