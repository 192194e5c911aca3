import type { BatchOptions, Json, JsonObject, RunStatus } from "@drover/spec";

/** The format has many spellings, and the API is the judge of them. */
export interface Definition {
  workflow: object;
  agents?: object[];
}

export type WorkflowSource = Definition | { workflow_ref: { name: string; version: string } };

export type RunBody = WorkflowSource & {
  input: string;
  state?: JsonObject;
  exec_config?: JsonObject;
  metadata?: JsonObject;
};

export type UploadBody = WorkflowSource & BatchOptions & { exec_config?: JsonObject };

export type BatchBody = UploadBody & { items: { id?: string; input: string; state?: JsonObject }[] };

export type RedriveBody = Partial<WorkflowSource> & {
  error_code?: string;
  items?: { id: string; input?: string; state?: JsonObject }[];
};

export interface ItemFile {
  format: "csv" | "jsonl";
  /** Gives the bytes from the start, each time that it is called. If they throw, nothing is stored. */
  open: () => AsyncIterable<Uint8Array>;
  options?: {
    id_column?: string;
    input_column?: string;
    input_template?: string;
    delimiter?: string;
    header_line?: number;
  };
}

export type ResultsQuery = { format?: "csv" | "jsonl"; status?: string; delimiter?: string };

export interface Approval {
  approved: boolean;
  data?: Json;
  interrupt_id?: string;
}

export type PageQuery = { limit?: number; cursor?: string };

export type RunQuery = PageQuery & { status?: RunStatus; workflow?: string; batch_id?: string };

export interface SubmitOptions {
  /** Generated when absent. Pass your own to make a repeat safe across your process's restarts too. */
  idempotencyKey?: string;
  signal?: AbortSignal;
}

export interface HoldOptions {
  /** Holds the answer until there is nothing more to wait for, or for this long. At most 300. */
  waitSeconds?: number;
  signal?: AbortSignal;
}
