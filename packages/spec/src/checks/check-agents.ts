import type { Problem } from "../errors.ts";
import { agentSchema } from "../format/agent.ts";
import { problemAt, type Place } from "../place.ts";
import { quote } from "../wording.ts";
import { danglingNames } from "./names.ts";
import { valuesOf, type Outline } from "./outline.ts";

const MALFORMED = "";

export function checkAgentsAreSupplied({ steps, agents }: Outline): Iterable<Problem> {
  const supplied = new Set(valuesOf(agents.map(({ id }) => id)));
  return danglingNames(
    steps.map(({ agent }) => agent),
    supplied,
    "agent",
  );
}

/** ArcFlow's clients list an agent once for each step that uses it, so only a repeat that differs is a problem. */
export function* checkAgentIds({ agents }: Outline): Iterable<Problem> {
  const firsts = new Map<string, { whole: Place; text?: string }>();

  for (const { id, whole } of agents) {
    if (id === undefined) continue;
    const first = firsts.get(id.value);
    if (first === undefined) {
      firsts.set(id.value, { whole });
    } else {
      first.text ??= canonicalText(first.whole);
      const text = canonicalText(whole);
      if (text === first.text || text === MALFORMED || first.text === MALFORMED) continue;
      const fix = "Give this one its own id, or make the two the same.";
      yield problemAt(id, `A different agent at ${first.whole.path} has the id ${quote(id.value)}. ${fix}`);
    }
  }
}

function canonicalText(agent: Place): string {
  const parsed = agentSchema.safeParse(agent.value);
  return parsed.success ? JSON.stringify(parsed.data) : MALFORMED;
}
