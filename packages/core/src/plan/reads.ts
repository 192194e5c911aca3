import type { Reads } from "./plan.ts";

export function readsOf(...variables: string[]): Reads {
  return { variables: new Set(variables), steps: new Set() };
}

export function mergeReads(all: readonly Reads[]): Reads {
  const named = all.flatMap(({ steps }) => (steps === "all" ? [] : [...steps]));
  return {
    variables: new Set(all.flatMap(({ variables }) => [...variables])),
    steps: all.some(({ steps }) => steps === "all") ? "all" : new Set(named),
  };
}
