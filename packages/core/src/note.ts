import type { Json } from "@drover/spec";

/** A trace event as an attempt notes it. It holds metadata only, never anything that a user or a model wrote. */
export type Note = (kind: string, fields?: Record<string, Json | undefined>) => void;
