import type { Agent, Definition, ExecConfig, Expression, Hitl, Json, RetryPolicy, Template } from "@drover/spec";

/** Everything that decides how a run behaves. It is stored under its hash, so a run keeps it to the end. */
export interface PlanSource extends Definition {
  execConfig: ExecConfig;
}

/** A workflow made ready to run. Nodes and steps are referred to by their place in these lists. */
export interface Plan {
  name: string;
  mode: "linear" | "graph";
  steps: PlannedStep[];
  nodes: PlannedNode[];
  entry: number;
  /** In rank order. The end of the run is the last. */
  joins: PlannedJoin[];
  maxVisits: number;
  timeoutMs: number | undefined;
  /** No run ever has two live tasks, a held arrival or a second visit, so there is nothing to coordinate. */
  singleLine: boolean;
  hasGates: boolean;
}

export type Path = readonly (string | number)[];

/** What an expression, a template or a whole step looks at, and so what must be loaded for it. */
export interface Reads {
  variables: ReadonlySet<string>;
  steps: ReadonlySet<string> | "all";
}

export type Action =
  | { type: "agent"; agent: Agent; model: string; prompt: Template | undefined }
  | { type: "tool"; tool: string; args: Template };

export interface PlannedStep {
  id: string;
  action: Action;
  reads: Reads;
  timeoutMs: number;
  retry: RetryPolicy | undefined;
  fallback: number | undefined;
  gate: Gate | undefined;
  saveAs: Path | undefined;
  stub: TestStub | undefined;
}

export interface Gate {
  approvalKey: string;
  when: NonNullable<Hitl["when"]>;
  timeoutMs: number;
  onReject: Hitl["on_reject"];
}

export interface TestStub {
  failures: number;
  /** Without one, the step really runs once its failures are used up. */
  output: Json | undefined;
}

export interface PlannedNode {
  id: string;
  step: number;
  /** The names under which `steps` holds this node's result. */
  names: string[];
  /** The part of the state that the step sees, when not all of it. */
  inputs: [name: string, from: Path][] | undefined;
  outputs: [key: string, from: Path][];
  edges: PlannedEdge[];
  edgeReads: Reads;
  firstEdgeOnly: boolean;
  /** Its attempt fails when no edge is taken. */
  isRouter: boolean;
  /** The rank of the join that this node is, if it is one. */
  join: number | undefined;
  /** The ranks of the joins that wait for this node although no edge leads there. */
  impliedJoins: number[];
  /** The ranks of the joins to which this node has a path, in rising order. */
  reaches: readonly number[];
}

export type EdgeTest =
  | { kind: "always" }
  | { kind: "otherwise" }
  | { kind: "label"; label: string; loose: string }
  | { kind: "expression"; expression: Expression };

export interface PlannedEdge {
  to: number | undefined;
  on: "success" | "failure" | "always";
  test: EdgeTest;
}

export interface PlannedJoin {
  /** Undefined for the end of the run. */
  node: number | undefined;
  /** Each listed node's position in `wait_for`. */
  positions: ReadonlyMap<number, number>;
}

/** Validation has resolved every reference, so a miss is a fault of ours. */
export function at<T>(list: readonly T[], index: number): T {
  const item = list[index];
  if (item === undefined) throw new RangeError(`Nothing at ${index} in a list of ${list.length}`);
  return item;
}

export function lookUp<K, V>(map: ReadonlyMap<K, V>, key: K): V {
  const value = map.get(key);
  if (value === undefined) throw new RangeError(`Nothing under ${String(key)}`);
  return value;
}
