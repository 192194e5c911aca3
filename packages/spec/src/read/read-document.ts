import { checkJson } from "../check-json.ts";
import type { Checked } from "../checked.ts";
import { isJsonObject, type JsonObject } from "../json.ts";
import type { Limits } from "../limits.ts";
import type { Place } from "../place.ts";

/** The gate before every reader: past it, a document is a JSON object that recursive code may walk. */
export function readDocument<T>(
  document: unknown,
  limits: Limits,
  read: (root: Place<JsonObject>) => Checked<T>,
): Checked<T> {
  if (!isJsonObject(document)) {
    const message = 'Expected an object, such as {"workflow": {...}, "agents": [...]}.';
    return { ok: false, problems: [{ path: "", message }] };
  }
  const problem = checkJson(document, limits);
  return problem === undefined ? read({ value: document, path: "" }) : { ok: false, problems: [problem] };
}
