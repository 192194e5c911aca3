import { DroverError } from "@drover/spec";
import type { FastifyInstance, FastifyRequest } from "fastify";

const utf8 = new TextDecoder("utf-8", { fatal: true });

/**
 * In place of Fastify's own parser, which refuses a key named `__proto__` in a user's data and an empty body, replaces
 * bytes that are not UTF-8, and does not say where a syntax error is.
 */
export function acceptJsonOnly(app: FastifyInstance): void {
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("application/json", { parseAs: "buffer" }, async (_: FastifyRequest, bytes: Buffer) =>
    parseJson("The body", bytes),
  );
}

export function parseJson(subject: string, bytes: Uint8Array): unknown {
  try {
    return bytes.length === 0 ? undefined : JSON.parse(utf8.decode(bytes));
  } catch (error) {
    throw new DroverError(
      "InvalidRequest",
      `${subject} is not valid JSON: ${error instanceof Error ? error.message : ""}`,
    );
  }
}
