import * as z from "zod";
import { dictionaryOf, listOf } from "./collections.ts";
import { atLeastOneOf, atMostOneOf, fields, section } from "./section.ts";
import { jsonObject, nonBlank, readPath, wholeNumber } from "./values.ts";

export const DEFAULT_MAX_ITERATIONS = 100;

/** A list names state keys as they are; the values of an object are paths. */
const keysOrPaths = z.union([listOf(nonBlank), dictionaryOf(readPath)]);

const nodeSchema = section(
  fields({
    id: nonBlank,
    step_ref: nonBlank.optional(),
    step_id: nonBlank.optional(),
    agent_id: nonBlank.optional(),
    inputs: keysOrPaths.optional(),
    outputs: keysOrPaths.optional(),
    route: z.enum(["first", "all"]).optional(),
    position: jsonObject.optional(),
  }).check(atLeastOneOf("step_ref", "step_id", "agent_id"), atMostOneOf("step_ref", "step_id", "agent_id")),
).meta({ id: "Node" });

const edgeSchema = section(
  fields({
    from: nonBlank,
    to: nonBlank.optional(),
    condition: nonBlank.optional(),
    when: nonBlank.optional(),
    on: z.enum(["success", "failure", "always"]).default("success"),
    otherwise: z.boolean().optional(),
  }).check(atMostOneOf("condition", "when", "otherwise")),
)
  .transform(({ otherwise, ...edge }): Edge => (otherwise === true ? { ...edge, otherwise } : edge))
  .meta({ id: "Edge" });

const joinSchema = section(fields({ id: nonBlank, wait_for: listOf(nonBlank).min(1) })).meta({ id: "Join" });

export const graphFields = fields({
  entry_node: nonBlank,
  nodes: listOf(nodeSchema).min(1),
  edges: listOf(edgeSchema).optional(),
  max_iterations: wholeNumber.min(1).max(100_000).optional(),
  join_nodes: listOf(joinSchema).optional(),
});

export type WrittenNode = z.output<typeof nodeSchema>;
export type WrittenGraph = z.output<typeof graphFields>;

export type GraphNode = Omit<WrittenNode, "step_ref" | "step_id" | "agent_id"> & { step_ref: string };
export type Join = z.output<typeof joinSchema>;

export interface Edge {
  from: string;
  /** Absent where the branch ends. */
  to?: string;
  /** A label to match the output against, or an expression if `isGuard` says so. */
  condition?: string;
  when?: string;
  otherwise?: true;
  on: "success" | "failure" | "always";
}

export interface Graph {
  entry_node: string;
  nodes: GraphNode[];
  edges: Edge[];
  max_iterations: number;
  join_nodes: Join[];
}
