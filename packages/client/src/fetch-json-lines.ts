import type { z } from "zod";
import { type Call, type Connection, connectionFailure, fetchOk, parseAnswer, withRetries } from "./transport.ts";

/** Holds one line at a time. Only "\n" ends a line: U+2028 is legal inside a JSON string. */
export async function* fetchJsonLines<Line>(
  connection: Connection,
  call: Call,
  schema: z.ZodType<Line>,
): AsyncGenerator<Line> {
  let unfinished = "";
  for await (const chunk of fetchText(connection, call)) {
    const [head = "", ...rest] = chunk.split("\n");
    unfinished += head;
    for (const next of rest) {
      yield parseAnswer(connection, unfinished, schema);
      unfinished = next;
    }
  }
  if (unfinished !== "") yield parseAnswer(connection, unfinished, schema);
}

async function* fetchText(connection: Connection, call: Call): AsyncGenerator<string> {
  const { body } = await withRetries(call, () => fetchOk(connection, call));
  try {
    if (body !== null) yield* body.pipeThrough(new TextDecoderStream());
  } catch (cause) {
    throw connectionFailure(connection, call, cause);
  }
}
