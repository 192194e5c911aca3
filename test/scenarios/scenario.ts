import { join } from "node:path";
import type { Env } from "../support/drover-process.ts";
import { testWithFleet, type Fleet } from "../support/fleet.ts";
import type { ScriptedModel, ScriptedReply } from "../support/scripted-model.ts";

export const MODEL_KEY = "sk-MARKER-model-key";

/** A `test` whose cases share an API and two workers. */
export function scenarios(env: Env = {}) {
  const config = join(import.meta.dirname, "drover.config.mjs");
  return testWithFleet({ workers: 2, env: { DROVER_CONFIG: config, TEST_MODEL_KEY: MODEL_KEY, ...env } });
}

/** Scripts the model by agent. A list is given out in turn and its last reply repeats. Any other agent says its id. */
export function answer(model: ScriptedModel, replies: Record<string, ScriptedReply | ScriptedReply[]> = {}): void {
  model.script(({ system }) => {
    const turns = [replies[system] ?? system].flat();
    return turns[Math.min(model.callsFor(system).length, turns.length) - 1];
  });
}

/** A step whose output is `value`, rendered. */
export function echo(id: string, value: unknown, fields: object = {}) {
  return { id, type: "tool", tool: "echo", args: { value }, ...fields };
}

export function gate(approvalKey: string, fields: object = {}) {
  return { hitl: { approval_key: approvalKey, ...fields } };
}

export function times<T>(length: number, make: (index: number) => T): T[] {
  return Array.from({ length }, (_, index) => make(index));
}

/** How many rows there are of each kind that a request can add. */
export async function storedCounts({ sql }: Fleet) {
  const tables = ["runs", "batches", "plans", "workflow_versions", "workflow_aliases"];
  return sql(`select ${tables.map((table) => `(select count(*) from ${table}) as ${table}`).join(", ")}`);
}
