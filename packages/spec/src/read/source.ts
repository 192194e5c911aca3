import type { Definition } from "../format/workflow.ts";

export type WorkflowSource =
  | { kind: "inline"; definition: Definition }
  | { kind: "ref"; name: string; version: string };
