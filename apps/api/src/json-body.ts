import { DroverError, settingOf, type Limits } from "@drover/spec";
import type { FastifyInstance, FastifyRequest } from "fastify";

/** A smaller body is cheap to parse however deep it is, and then its refusal can give a pointer. */
const SCAN_FROM_BYTES = 1024 * 1024;

const [QUOTE, BACKSLASH, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\[]{}');

const utf8 = new TextDecoder("utf-8", { fatal: true });

/**
 * In place of Fastify's own parser, which refuses a key named `__proto__` in a user's data and an empty body, replaces
 * bytes that are not UTF-8, and does not say where a syntax error is.
 */
export function acceptJsonOnly(app: FastifyInstance, limits: Limits): void {
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("application/json", { parseAs: "buffer" }, async (_: FastifyRequest, bytes: Buffer) =>
    parseJson("The body", bytes, limits),
  );
}

export function parseJson(subject: string, bytes: Buffer, limits: Limits): unknown {
  const offset = bytes.length < SCAN_FROM_BYTES ? undefined : findTooDeep(bytes, limits.maxJsonDepth);
  if (offset !== undefined) {
    const cause = `The value at byte ${offset} is nested deeper than ${settingOf(limits, "maxJsonDepth")}.`;
    throw new DroverError("InvalidRequest", `${cause} Flatten it, or raise the limit.`);
  }
  try {
    return bytes.length === 0 ? undefined : JSON.parse(utf8.decode(bytes));
  } catch (error) {
    throw new DroverError(
      "InvalidRequest",
      `${subject} is not valid JSON: ${error instanceof Error ? error.message : ""}`,
    );
  }
}

/** Parsing 32 MB of nested brackets takes seconds and 2 GB, so the depth is measured first. */
function findTooDeep(bytes: Buffer, maxDepth: number): number | undefined {
  let depth = 0;
  let inText = false;
  for (let offset = 0; offset < bytes.length; offset++) {
    const byte = bytes[offset];
    if (byte === QUOTE) inText = !inText;
    else if (inText) offset += byte === BACKSLASH ? 1 : 0;
    else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) depth--;
    else if ((byte === OPEN_LIST || byte === OPEN_OBJECT) && ++depth > maxDepth) return offset;
  }
  return undefined;
}
