import { isJsonObject, type Json, type JsonObject } from "@drover/spec";
import { describeFailure } from "../failure.ts";
import { at, type Plan, type PlannedNode, type Reads } from "../plan/plan.ts";
import { readPath, selectFrom, writePath } from "../values.ts";
import { latestVisits, type Finished } from "./history.ts";
import type { Inheritance } from "./lineage.ts";

/** Where a stored value is: on the run, or in one of its rows. */
export type ValueRef = "input" | "state" | { taskId: string; seq: number; bytes?: number };

/** Gives a fresh copy of a value, which the caller may change. */
export type Values = (ref: ValueRef) => Json;

/** A point in a run from which a step or its edges look back. */
export interface Viewpoint {
  plan: Plan;
  node: PlannedNode;
  /** What the task was given. */
  before: Inheritance;
  /** The task's own result, once its edges are being chosen. */
  own?: { finished: Finished; after: Inheritance };
}

/** A variable is made from stored values. Naming them first lets the caller load those and nothing else. */
export interface Variable<T = Json | undefined> {
  refs: ValueRef[];
  read(values: Values): T;
}

export function variablesFor(viewpoint: Viewpoint, reads: Reads): Map<string, Variable> {
  return new Map([...reads.variables].map((name) => [name, variable(viewpoint, name, reads)]));
}

function variable({ plan, node, before, own }: Viewpoint, name: string, reads: Reads): Variable {
  const known = own?.after ?? before;
  if (name === "input") return stored("input");
  if (name === "previous") return previousOf(node, before);
  if (name === "steps") return stepsOf(plan, known, reads.steps);
  if (name === "state") return own ? stateOf(known) : narrowed(stateOf(known), node.inputs);
  if (own && name === "output") return own.finished.decision.as === "completed" ? outputOf(own.finished) : NULL;
  if (own && name === "error") return { refs: [], read: () => errorOf(own.finished) };
  // A guard may name a key of the state without `state.`.
  const state = stateOf(known);
  return { refs: state.refs, read: (values) => readPath(state.read(values), [name]) };
}

const NULL: Variable<Json> = { refs: [], read: () => null };

export function stored(ref: ValueRef): Variable<Json> {
  return { refs: [ref], read: (values) => values(ref) };
}

/** A failed task has none. A skipped task's is whatever it was handed, passed on. */
export function outputOf({ task, seq, decision, outputBytes }: Finished): Variable<Json> {
  return decision.as === "failed" ? NULL : stored({ taskId: task.id, seq, bytes: outputBytes });
}

function errorOf({ error, decision }: Finished): Json {
  return error && decision.as === "failed" ? { code: error.code, message: describeFailure(error) } : null;
}

export function previousOf(node: PlannedNode, { parents }: Inheritance): Variable<Json> {
  if (parents.length === 0) return stored("input");
  if (node.join === undefined) return outputOf(at(parents, 0));
  const outputs = parents.map(outputOf);
  return { refs: outputs.flatMap(({ refs }) => refs), read: (values) => outputs.map((output) => output.read(values)) };
}

export function stateOf({ writes }: Inheritance): Variable<JsonObject> {
  return {
    refs: ["state", ...writes.flatMap(({ source }) => outputOf(source).refs)],
    read(values) {
      const initial = values("state");
      const state = isJsonObject(initial) ? initial : {};
      for (const { path, source, select } of writes) {
        // A field that the output lacks clears its key, lest a loop go on with the last pass's value.
        writePath(state, path, selectFrom(outputOf(source).read(values), select) ?? null);
      }
      return state;
    },
  };
}

function narrowed(state: Variable<JsonObject>, inputs: PlannedNode["inputs"]): Variable<JsonObject> {
  if (!inputs) return state;
  return {
    refs: state.refs,
    read(values) {
      const whole = state.read(values);
      return Object.fromEntries(
        inputs.flatMap(([name, path]) => {
          const value = readPath(whole, path);
          return value === undefined ? [] : [[name, value]];
        }),
      );
    },
  };
}

/** Each wanted step's latest result among the ancestors. */
function stepsOf(plan: Plan, inheritance: Inheritance, wanted: Reads["steps"]): Variable<JsonObject> {
  const latest = new Map<string, Finished>();
  for (const finished of latestVisits(inheritance)) {
    if (wanted !== "all" && latest.size === wanted.size) break;
    for (const name of [at(plan.steps, finished.step).id, ...at(plan.nodes, finished.task.node).names]) {
      if (!latest.has(name) && (wanted === "all" || wanted.has(name))) latest.set(name, finished);
    }
  }
  const results = [...latest].toReversed().map(([name, finished]) => {
    const { as, approvalSeq: seq } = finished.decision;
    const output = as === "completed" ? outputOf(finished) : NULL;
    const approval = seq === undefined ? NULL : stored({ taskId: finished.task.id, seq });
    return { name, output, approval, error: errorOf(finished) };
  });
  return {
    refs: results.flatMap(({ output, approval }) => [...output.refs, ...approval.refs]),
    read: (values) =>
      Object.fromEntries(
        results.map(({ name, output, approval, error }) => [
          name,
          { output: output.read(values), error, approval: approval.read(values) },
        ]),
      ),
  };
}
