import { isJsonObject, parseStored, type Json, type JsonObject } from "@drover/spec";
import type { Path } from "./plan/plan.ts";

/** Text as it is, and any other value as JSON. */
export function textOf(value: Json): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

export function readPath(root: Json | undefined, path: Path): Json | undefined {
  let value = root;
  for (const segment of path) {
    if (Array.isArray(value) && typeof segment === "number") value = value[segment];
    else if (isJsonObject(value) && Object.hasOwn(value, segment)) value = value[segment];
    else return undefined;
  }
  return value;
}

/** Sets the value at `path`, making the containers on the way and keeping their other members. */
export function writePath(root: JsonObject, path: Path, value: Json): void {
  let container: JsonObject | Json[] = root;
  for (const [position, segment] of path.entries()) {
    const next = path[position + 1];
    const member: Json = next === undefined ? value : containerFor(next, readPath(container, [segment]));
    while (Array.isArray(container) && container.length < Number(segment)) container.push(null);
    // Assignment would treat a key named __proto__ as the prototype.
    Object.defineProperty(container, segment, { value: member, enumerable: true, writable: true, configurable: true });
    if (typeof member === "object" && member !== null) container = member;
  }
}

function containerFor(segment: string | number, existing: Json | undefined): JsonObject | Json[] {
  if (typeof segment === "number") return Array.isArray(existing) ? existing : [];
  return isJsonObject(existing) ? existing : {};
}

/** The part of an output that a node's `outputs` maps. A reply that is JSON text counts as JSON; other text is whole. */
export function selectFrom(output: Json, path: Path): Json | undefined {
  if (path.length === 0 || typeof output !== "string") return readPath(output, path);
  const parsed = parseReply(output);
  return typeof parsed === "object" && parsed !== null ? readPath(parsed, path) : output;
}

/** Undefined unless the reply is JSON, bare or in a code fence. */
export function parseReply(reply: string): Json | undefined {
  const unfenced = reply.trim().replace(/^```(?:json)?|```$/gi, "");
  try {
    return parseStored(unfenced);
  } catch {
    return undefined;
  }
}
