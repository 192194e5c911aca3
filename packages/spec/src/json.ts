export type Json = string | number | boolean | null | Json[] | JsonObject;

export interface JsonObject {
  [key: string]: Json;
}

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Reads JSON that Drover itself wrote from a value of this type. Anything from outside is validated instead. */
// oxlint-disable-next-line typescript/no-unnecessary-type-parameters -- the one place where this trust is given
export function parseStored<T = Json>(text: string): T {
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- as above
  return JSON.parse(text) as T;
}
