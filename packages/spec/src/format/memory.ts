import * as z from "zod";
import { atMostOneOf, fields, section } from "./section.ts";
import { count, durationSeconds, nonBlank, spelled, wholeNumber } from "./values.ts";

const positive = wholeNumber.min(1);
const weight = z.number().min(0).max(1);

function capitalisedOrNot<const T extends string>(...words: T[]) {
  const spellings = words.flatMap((word) => [[word, word] as const, [word.toLowerCase(), word] as const]);
  return spelled(Object.fromEntries(spellings));
}

const embeddingSchema = z.union([
  nonBlank,
  section(fields({ provider: nonBlank, model: nonBlank, dimensions: positive.optional() })),
]);

const rerankSchema = z.union([
  nonBlank,
  section(fields({ provider: nonBlank, model: nonBlank.optional(), top_n: positive.optional() })),
]);

const retrievalSchema = section(
  fields({
    mode: z.enum(["dense", "hybrid", "sparse"]).default("dense"),
    dense_weight: weight.default(0.7),
    sparse_weight: weight.default(0.3),
    top_k: positive.max(100).default(5),
    rerank: rerankSchema.optional(),
  }),
);

const chunkingSchema = section(
  fields({
    strategy: nonBlank.default("recursive"),
    chunk_size: wholeNumber.min(64).default(512),
    overlap: count.optional(),
    chunk_overlap: count.optional(),
  }).check(atMostOneOf("overlap", "chunk_overlap")),
).transform(({ overlap, chunk_overlap, ...rest }) => ({ overlap: overlap ?? chunk_overlap ?? 64, ...rest }));

export const memorySchema = section(
  fields({
    memory_type: capitalisedOrNot("Session", "Shared", "Persistent", "Vector"),
    scope: capitalisedOrNot("Agent", "Workflow", "Global", "Run").prefault("Agent"),
    namespace: nonBlank.optional(),
    ttl_seconds: durationSeconds.optional(),
    embedding: embeddingSchema.optional(),
    retrieval: retrievalSchema.optional(),
    chunking: chunkingSchema.optional(),
  }),
).meta({ id: "Memory" });

export type MemoryConfig = z.output<typeof memorySchema>;
