import { resultsAsCsv, type Delimiter, type ItemFormat, type Sheet } from "@drover/items";
import { parseStored, type BatchResult, type JsonObject, type RunStatus } from "@drover/spec";
import { readColumns, readResults, readResultsWithItems } from "@drover/store";
import type { Backend } from "../backend/backend.ts";
import { batchResults } from "./batch-results.ts";
import { requireBatch } from "./batch-view.ts";

export interface ExportOptions {
  format: ItemFormat;
  /** Only the items in this status. */
  status?: RunStatus;
  delimiter?: Delimiter;
}

const ID_COLUMN = { header: "id", in: "id" } as const;

/** For a batch that was stored without its columns. */
const PLAIN_SHEET: Sheet = { columns: [ID_COLUMN, { header: "input", in: "input" }] };

export async function sheetOf({ db, persist }: Backend, batchId: string): Promise<Sheet> {
  const stored = await persist(() => readColumns(db, batchId));
  return stored === undefined ? PLAIN_SHEET : parseStored<Sheet>(stored);
}

/** The results as the text of a file. An unknown batch is refused before the first of it. */
export async function exportBatch(
  backend: Backend,
  batchId: string,
  { format, status, delimiter = "," }: ExportOptions,
): Promise<AsyncIterable<string>> {
  const { db, persist } = backend;
  const batch = await requireBatch(backend, batchId);
  const isWanted = ({ result }: { result: BatchResult }) => status === undefined || result.status === status;

  async function* lines() {
    for await (const page of batchResults(batch, (from) => persist(() => readResults(db, batchId, from)))) {
      yield page
        .filter(isWanted)
        .map(({ result }) => `${JSON.stringify(result)}\n`)
        .join("");
    }
  }

  async function* rows() {
    for await (const page of batchResults(batch, (from) => persist(() => readResultsWithItems(db, batchId, from)))) {
      yield page.filter(isWanted).map(({ row, result }) => {
        return { ...result, input: parseStored<string>(row.input), state: parseStored<JsonObject>(row.state) };
      });
    }
  }

  if (format === "jsonl") return lines();
  const { columns } = await sheetOf(backend, batchId);
  // Items without ids go by their positions, which a selection no longer shows.
  const lacksIds = status !== undefined && !columns.some((column) => column.in === "id");
  return resultsAsCsv(rows(), lacksIds ? [ID_COLUMN, ...columns] : columns, delimiter);
}
