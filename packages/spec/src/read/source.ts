import { LRUCache } from "lru-cache";
import type { WorkflowRef } from "../format/requests.ts";
import type { Definition } from "../format/workflow.ts";
import { parseStored, type Json } from "../json.ts";
import type { Limits } from "../limits.ts";
import { child, type Place } from "../place.ts";
import { NO_DEFINITION, readDefinition, type DefinitionReading } from "./read-definition.ts";

export type WorkflowSource =
  | { kind: "inline"; definition: Definition }
  | { kind: "ref"; name: string; version: string };

const validReadings = new LRUCache<string, DefinitionReading>({
  max: 1000,
  maxSize: 16 * 1024 * 1024,
  sizeCalculation: (_, text) => text.length,
});

/**
 * Services send one workflow over and over. While it is cached, the same text gives the very same `Definition`, so
 * callers may key their own work on its identity, and must not change it.
 */
export function readInlineDefinition(request: Place, limits: Limits): DefinitionReading {
  const [workflow, agents] = [child(request, "workflow"), child(request, "agents")];
  if (workflow.value === undefined) return NO_DEFINITION;

  const text = JSON.stringify([workflow.value, agents.value, limits.maxSteps]);
  const cached = validReadings.get(text);
  if (cached !== undefined) return cached;

  // A definition keeps parts of what it was read from, such as `args`. A cached one must share none with its sender.
  const [ownWorkflow, ownAgents] = parseStored<Json[]>(text);
  const reading = readDefinition(
    { ...workflow, value: ownWorkflow },
    { ...agents, value: ownAgents ?? undefined },
    limits,
    "refuse",
  );
  if (reading.value !== undefined) validReadings.set(text, reading);
  return reading;
}

export function sourceOf(definition: Definition | undefined, ref: WorkflowRef | undefined): WorkflowSource | undefined {
  if (definition !== undefined) return { kind: "inline", definition };
  return ref && { kind: "ref", name: ref.name, version: ref.version };
}
