import { createWriteStream } from "node:fs";
import { realpath, rename, rm, stat, writeFile } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import type { Client, ResultsQuery } from "@drover/client";
import { cannot, CommandError, EXIT } from "../command-error.ts";
import { type FileFormat, formatOfName } from "./file-format.ts";
import type { ResultsOptions } from "./options.ts";

export interface OutFile {
  name: string;
  /** The options that ask for the same file again. */
  words: string[];
  /** The file appears whole, or stays as it was. */
  write: (client: Client, batchId: string, signal: AbortSignal) => Promise<void>;
}

/** Finds out now, and not after the money is spent, whether the results can be written. `sources` are never replaced. */
export async function checkOut(
  { out: name, format, status, delimiter }: ResultsOptions,
  sources: (string | undefined)[] = [],
  fallback: FileFormat = "jsonl",
): Promise<OutFile | undefined> {
  if (name === undefined) return undefined;
  const query: ResultsQuery = {
    format: format ?? formatOfName(name) ?? fallback,
    status,
    delimiter: /\.tsv$/i.test(name) ? "tab" : delimiter,
  };
  const existing = await statOf(name);
  if (name === "" || (existing && !existing.isFile())) {
    throw new CommandError(EXIT.usage, `Cannot write ${name}: it is not a regular file. Give --out a file's name.`);
  }
  for (const source of sources) {
    const stats = source === undefined ? undefined : await statOf(source);
    if (existing && stats?.dev === existing.dev && stats.ino === existing.ino) {
      throw new CommandError(EXIT.usage, `--out would overwrite ${source}. Give it another name.`);
    }
  }

  const path = existing ? await realpath(name) : name;
  const partial = `${path}.${process.pid}.partial`;
  await writeFile(partial, "").catch((cause: unknown) => Promise.reject(cannot(`write ${name}`, cause)));
  await rm(partial);

  return {
    name,
    words: ["--out", name, ...(delimiter === undefined ? [] : ["--delimiter", delimiter])],
    async write(client, batchId, signal) {
      try {
        const file = createWriteStream(partial, { mode: existing?.mode, flush: true });
        await pipeline(client.batches.download(batchId, query, signal), file);
        await rename(partial, path);
      } catch (error) {
        await rm(partial, { force: true });
        throw error instanceof Error && "errno" in error ? cannot(`write ${name}`, error) : error;
      }
    },
  };
}

function statOf(file: string) {
  return stat(file).catch(() => undefined);
}
