import type { z } from "zod";
import { type Call, type Connection, fetchBytes, parseAnswer } from "./transport.ts";

/** Holds one line at a time. Only "\n" ends a line: U+2028 is legal inside a JSON string. */
export async function* fetchJsonLines<Line>(
  connection: Connection,
  call: Call,
  schema: z.ZodType<Line>,
): AsyncGenerator<Line> {
  const decoder = new TextDecoder();
  let unfinished = "";
  for await (const chunk of fetchBytes(connection, call)) {
    const [head = "", ...rest] = decoder.decode(chunk, { stream: true }).split("\n");
    unfinished += head;
    for (const next of rest) {
      yield parseAnswer(connection, unfinished, schema);
      unfinished = next;
    }
  }
  if (unfinished !== "") yield parseAnswer(connection, unfinished, schema);
}
