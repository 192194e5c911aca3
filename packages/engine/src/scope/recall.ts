import { isFinished, lookUp, traceLineages, type Finished, type Lineage, type Plan, type ValueRef } from "@drover/core";
import type { JsonText, StoredAttempt } from "@drover/store";
import { LRUCache } from "lru-cache";
import type { GroupedStore } from "../backend/grouped-store.ts";
import { joining } from "../backend/overlap.ts";

const MAX_LINEAGES = 20_000;
const MAX_VALUE_CHARS = 32 * 1024 * 1024;
const CHARS_PER_ENTRY = 1024;
const FIRST_REACH = 4;

type Source = Pick<GroupedStore, "readAncestry" | "readValue">;

/**
 * What runs have recorded, as far as it is asked for. A committed row never changes, so what this process wrote or
 * read lately needs no second read. Nothing may enter before it is committed.
 */
export class Recall {
  readonly #store: Source;
  readonly #lineages = new LRUCache<string, Lineage>({ max: MAX_LINEAGES });
  readonly #values = new LRUCache<string, JsonText>({
    maxSize: MAX_VALUE_CHARS,
    sizeCalculation: (text) => text.length + CHARS_PER_ENTRY,
  });
  readonly #joinValue = joining<JsonText>();
  readonly #joinLineages = joining<Lineage[]>();

  constructor(store: Source) {
    this.#store = store;
  }

  async value(runId: string, ref: ValueRef): Promise<JsonText> {
    const key = runId + refKey(ref);
    return (
      this.#values.get(key) ??
      this.#joinValue(key, async () => {
        const text = (await this.#store.readValue({ runId, ref })) ?? "null";
        this.#values.set(key, text);
        return text;
      })
    );
  }

  /** The lineages of finished tasks, none of them deeper than `depth`. */
  async lineages(plan: Plan, runId: string, taskIds: readonly string[], depth: number): Promise<Lineage[]> {
    const cached = taskIds.flatMap((id) => this.#lineages.get(runId + id) ?? []);
    if (cached.length === taskIds.length) return cached;
    return this.#joinLineages(runId + taskIds.join(), () => this.#climb(plan, runId, taskIds, depth));
  }

  keepLineage(runId: string, lineage: Lineage): void {
    this.#lineages.set(runId + lineage.task.id, lineage);
  }

  keepValue(runId: string, ref: ValueRef, text: JsonText | undefined): void {
    if (text !== undefined) this.#values.set(runId + refKey(ref), text);
  }

  keepOutputs(runId: string, rows: readonly StoredAttempt[]): void {
    for (const { task, seq, inlineOutput } of rows) this.keepValue(runId, { taskId: task.id, seq }, inlineOutput);
  }

  /** Reads upwards until it meets what is cached, further each round: a few rows as a rule, all in few round trips. */
  async #climb(plan: Plan, runId: string, taskIds: readonly string[], depth: number): Promise<Lineage[]> {
    const known = new Map<string, Lineage>();
    const rows = new Map<string, Finished>();
    const isMissing = (id: string) => {
      const cached = this.#lineages.get(runId + id);
      if (cached) known.set(id, cached);
      return !known.has(id) && !rows.has(id);
    };

    let missing = taskIds.filter(isMissing);
    for (let reach = FIRST_REACH; missing.length > 0; reach *= 4) {
      const found = (await this.#store.readAncestry({ runId, taskIds: missing, floor: depth - reach })).filter(
        isFinished,
      );
      const fresh = found.filter(({ task }) => isMissing(task.id));
      this.keepOutputs(runId, fresh);
      for (const row of fresh) rows.set(row.task.id, row);
      if (missing.some(isMissing)) throw new Error(`Run ${runId} has a job for a task whose parent has not finished`);
      missing = [...new Set(fresh.flatMap(({ task }) => task.parents))].filter(isMissing);
    }

    traceLineages(plan, [...rows.values()], known);
    // The deepest go in last, so that a line longer than the cache pushes out its own oldest.
    const read = [...rows.values()].toSorted((a, b) => a.task.depth - b.task.depth);
    for (const { task } of read) this.keepLineage(runId, lookUp(known, task.id));
    return taskIds.map((id) => lookUp(known, id));
  }
}

export function refKey(ref: ValueRef): string {
  return typeof ref === "string" ? ref : `${ref.taskId}.${ref.seq}`;
}
