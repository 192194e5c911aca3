import { output } from "./step.js";

export type Shape =
  | { kind: "chain"; names: readonly string[] }
  /** The step `split`, then these in parallel, then the step `join`. */
  | { kind: "fan"; names: readonly string[] };

export interface Workload {
  measures: "throughput" | "latency" | "memory";
  shape: Shape;
  holdMs: number;
  /** Replaces every contender's own limit on work in flight. */
  inFlight?: number;
}

export const MEMORY_IN_FLIGHT = 1000;

const numbered = (prefix: string, first: number, count: number) =>
  Array.from({ length: count }, (_, index) => `${prefix}${first + index}`);
const chain = (length: number): Shape => ({ kind: "chain", names: numbered("s", 1, length) });
const memory: Workload = { measures: "memory", shape: chain(2), holdMs: 1000, inFlight: MEMORY_IN_FLIGHT };

export type WorkloadName = "linear5" | "fan10" | "llm5" | "latency" | "memory-tool" | "memory-agent";

export const WORKLOADS: Record<WorkloadName, Workload> = {
  linear5: { measures: "throughput", shape: chain(5), holdMs: 0 },
  fan10: { measures: "throughput", shape: { kind: "fan", names: numbered("b", 0, 10) }, holdMs: 0 },
  llm5: { measures: "throughput", shape: chain(5), holdMs: 200, inFlight: 2000 },
  latency: { measures: "latency", shape: chain(5), holdMs: 0 },
  "memory-tool": memory,
  "memory-agent": memory,
};

export function stepsPerRun({ kind, names }: Shape): number {
  return kind === "fan" ? names.length + 2 : names.length;
}

/** A run, for contenders whose workflows are code. `call` runs one durable step. */
export async function flow<Call extends PromiseLike<string>>(
  { kind, names }: Shape,
  id: string,
  call: (name: string, input: string) => Call,
  all: (calls: Call[]) => PromiseLike<string[]> = (calls) => Promise.all<PromiseLike<string>>(calls),
): Promise<string> {
  if (kind === "fan") {
    const seed = await call("split", id);
    const parts = await all(names.map((name) => call(name, seed)));
    const joined: PromiseLike<string> = call("join", parts.join(""));
    return joined;
  }
  let value = id;
  for (const name of names) value = await call(name, value);
  return value;
}

export function expectedResult(shape: Shape, id: string): Promise<string> {
  return flow(shape, id, async (name, input) => output(name, input));
}
