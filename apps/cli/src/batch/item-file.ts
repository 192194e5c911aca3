import { constants, createReadStream } from "node:fs";
import { access, stat } from "node:fs/promises";
import type { ItemFile } from "@drover/client";
import { cannot, CommandError, EXIT } from "../command-error.ts";
import { tell } from "../terminal.ts";
import { formatOfName } from "./file-format.ts";
import { formatPercent } from "./figures.ts";
import type { ItemOptions } from "./options.ts";
import type { StatusLine } from "./status-line.ts";

export interface Items {
  format: ItemFile["format"];
  /** Ctrl-C stops the sending, and never the wait for the answer: by then the batch may be stored, and needs its id. */
  toSend: (line: StatusLine, signal: AbortSignal) => ItemFile;
}

export async function checkItems(file: string, options: ItemOptions): Promise<Items> {
  const format = formatOfName(file) ?? "csv";
  const stats = await access(file, constants.R_OK)
    .then(() => stat(file))
    .catch((cause: unknown) => Promise.reject(cannot(`read ${file}`, cause)));
  // A second try would get only what the first had left of a pipe.
  if (!stats.isFile()) throw new CommandError(EXIT.failed, `Cannot read ${file}: it is not a regular file.`);

  async function* read(line: StatusLine, signal: AbortSignal): AsyncGenerator<Uint8Array> {
    const chunks: AsyncIterable<Uint8Array> = createReadStream(file);
    let sent = 0;
    for await (const chunk of chunks) {
      if (signal.aborted) {
        line.clear();
        tell(`Stopped sending ${file}. A part of a file is never stored.`);
        throw signal.reason;
      }
      yield chunk;
      sent += chunk.length;
      line.show(sent < stats.size ? `Sending ${file}: ${formatPercent(sent / stats.size)}` : "Storing the items");
    }
  }

  const { idColumn, inputColumn, inputTemplate, delimiter, headerLine } = options;
  const query = {
    id_column: idColumn,
    input_column: inputColumn,
    input_template: inputTemplate,
    delimiter,
    header_line: headerLine,
  };
  return { format, toSend: (line, signal) => ({ format, options: query, open: () => read(line, signal) }) };
}
