import { extname } from "node:path";
import type { ItemFormat } from "@drover/items";
import { DroverError } from "@drover/spec";

/** By media type, or by a file name's extension. The delimiter is found in the text, whatever these say. */
const FORMATS = new Map<string, ItemFormat>([
  ["text/csv", "csv"],
  ["text/tab-separated-values", "csv"],
  ["application/x-ndjson", "jsonl"],
  ["application/jsonl", "jsonl"],
  [".csv", "csv"],
  [".tsv", "csv"],
  [".jsonl", "jsonl"],
  [".ndjson", "jsonl"],
]);

export function formatOf(mediaType: string, fileName = ""): ItemFormat {
  const format = FORMATS.get(mediaType) ?? FORMATS.get(extname(fileName).toLowerCase());
  if (format !== undefined) return format;
  const types = [...FORMATS.keys()].filter((key) => key.includes("/")).join(", ");
  throw new DroverError(
    "UnsupportedMediaType",
    `Items cannot be read from this type. Send a file as ${types} or in multipart/form-data, or send application/json.`,
  );
}
