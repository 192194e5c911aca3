import type { Problem } from "./errors.ts";
import { isJsonObject, type Json } from "./json.ts";

/** A value in a document that may be malformed, with its pointer. Looking where nothing is gives `undefined`. */
export interface Place<T = Json | undefined> {
  value: T;
  path: string;
}

/** `key` is one of the format's own, so it needs no escaping. Null reads as absent. */
export function child({ value, path }: Place, key: string): Place {
  return { value: isJsonObject(value) ? (value[key] ?? undefined) : undefined, path: `${path}/${key}` };
}

/** The child under whichever spelling the author used, or under the first if there is none. */
export function childSpelled(parent: Place, usual: string, other: string): Place {
  const [first, second] = [child(parent, usual), child(parent, other)];
  return first.value === undefined && second.value !== undefined ? second : first;
}

export function elements({ value, path }: Place): Place[] {
  return Array.isArray(value) ? value.map((element, index) => ({ value: element, path: `${path}/${index}` })) : [];
}

/** Only text that the schemas would take as a name, so that one mistake is not reported twice. */
export function textAt({ value, path }: Place): Place<string> | undefined {
  return typeof value === "string" && value.trim() !== "" ? { value, path } : undefined;
}

export function problemAt({ path }: Place<unknown>, message: string): Problem {
  return { path, message };
}
