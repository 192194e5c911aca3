import {
  extend,
  variablesFor,
  type Environment,
  type Finished,
  type Note,
  type Reads,
  type ValueRef,
  type Variable,
  type Viewpoint,
} from "@drover/core";
import { DroverError, settingOf, type Json, type Limits } from "@drover/spec";
import type { JsonText } from "@drover/store";
import { loadValues, outputBytes, type TextSource } from "./read-variable.ts";
import { refKey } from "./recall.ts";

/** How many values of the largest size one step may look at. */
const MAX_VALUES_AT_ONCE = 16;

interface JsonEnvironment extends Environment {
  lookup(name: string): Json | undefined;
}

/** What one attempt can see of its run. */
export class Scope {
  readonly viewpoint: Viewpoint;
  readonly text: TextSource;
  readonly #limits: Limits;

  constructor(viewpoint: Viewpoint, text: TextSource, limits: Limits) {
    this.viewpoint = viewpoint;
    this.text = text;
    this.#limits = limits;
  }

  /** The scope of the task's edges, were this its result. The result is not committed yet, and may never be. */
  after(finished: Finished, output: JsonText | undefined): Scope {
    const { after } = extend(this.viewpoint.plan, this.viewpoint.before, finished);
    const ownKey = refKey({ taskId: finished.task.id, seq: finished.seq });
    const text: TextSource = async (ref) => (refKey(ref) === ownKey ? (output ?? "null") : this.text(ref));
    return new Scope({ ...this.viewpoint, own: { finished, after } }, text, this.#limits);
  }

  async read<T>(variable: Variable<T>): Promise<T> {
    return variable.read(await this.#load(variable.refs));
  }

  async environment(reads: Reads, note: Note): Promise<JsonEnvironment> {
    const variables = variablesFor(this.viewpoint, reads);
    const values = await this.#load([...variables.values()].flatMap(({ refs }) => refs));
    const made = new Map<string, Json | undefined>();
    return {
      lookup(name) {
        if (!made.has(name)) made.set(name, variables.get(name)?.read(values));
        return made.get(name);
      },
      nowMs: Date.now(),
      onMissing: (expression) => note("ValueMissing", { expression }),
    };
  }

  #load(refs: readonly ValueRef[]) {
    const bytes = outputBytes(refs);
    if (bytes > MAX_VALUES_AT_ONCE * this.#limits.maxValueBytes) {
      const limit = `${MAX_VALUES_AT_ONCE} times ${settingOf(this.#limits, "maxValueBytes")}`;
      throw new DroverError("LimitExceeded", `The outputs that it reads come to ${bytes} bytes, more than ${limit}`);
    }
    return loadValues(this.text, refs);
  }
}
