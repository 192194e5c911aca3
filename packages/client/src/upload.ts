import type { z } from "zod";
import type { ItemFile } from "./requests.ts";
import { type Call, type Connection, fetchJson } from "./transport.ts";

const MEDIA_TYPES = { csv: "text/csv", jsonl: "application/x-ndjson" };

/** Sends the call's body and a file as one form. `FormData` would need the whole file in memory, or in a `Blob`. */
export async function upload<Answer>(
  connection: Connection,
  { body, ...call }: Call,
  file: ItemFile,
  schema: z.ZodType<Answer>,
): Promise<Answer> {
  const boundary = crypto.randomUUID();
  const encode = (text: string) => new TextEncoder().encode(text);
  const head = (name: string, type: string) =>
    `--${boundary}\r\nContent-Disposition: form-data; name="${name}"; filename="${name}"\r\nContent-Type: ${type}\r\n\r\n`;

  // An error of the file's ends the call as itself. Through fetch it would pass for an outage, and be retried.
  const broken = new AbortController();
  async function* form() {
    yield encode(
      `${head("request", "application/json")}${JSON.stringify(body)}\r\n${head("items", MEDIA_TYPES[file.format])}`,
    );
    try {
      yield* file.open();
    } catch (error) {
      broken.abort(error);
      return;
    }
    yield encode(`\r\n--${boundary}--\r\n`);
  }

  const stream = { type: `multipart/form-data; boundary=${boundary}`, open: () => streamOf(form()) };
  const signal = call.signal ? AbortSignal.any([call.signal, broken.signal]) : broken.signal;
  try {
    return await fetchJson(connection, { ...call, query: file.options, stream, signal }, schema);
  } finally {
    // A refusal can come long before the end of the file, and fetch would go on sending.
    broken.abort();
  }
}

function streamOf(chunks: AsyncGenerator<Uint8Array, void>): ReadableStream<Uint8Array> {
  return new ReadableStream({
    async pull(controller) {
      const next = await chunks.next();
      if (next.done) controller.close();
      else controller.enqueue(next.value);
    },
    async cancel() {
      await chunks.return();
    },
  });
}
