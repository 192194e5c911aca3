import * as z from "zod";
import { MAX_PROBLEMS } from "../checked.ts";
import { isJsonObject } from "../json.ts";

// Zod's own list and map describe every fault of every entry, which takes seconds for a million wrong ones. These give
// up once there are more problems than anyone will be shown.

/* oxlint-disable no-underscore-dangle -- `_zod` is where zod lets a library define a schema of its own */

const List = z.core.$constructor<z.ZodArray>("List", (schema, definition) => {
  inherit(z.ZodArray, schema, definition);
  const refuse = schema._zod.parse.bind(schema._zod);
  schema._zod.parse = (payload, context) => {
    if (!Array.isArray(payload.value)) return refuse(payload, context);
    const entries = readEntries(payload.value.entries(), definition.element, payload, context);
    payload.value = Array.from(entries, ([, value]) => value);
    return payload;
  };
});

const Dictionary = z.core.$constructor<z.ZodMap>("Dictionary", (schema, definition) => {
  inherit(z.ZodMap, schema, definition);
  const refuse = schema._zod.parse.bind(schema._zod);
  schema._zod.parse = (payload, context) => {
    if (!isJsonObject(payload.value)) return refuse(payload, context);
    payload.value = new Map(readEntries(Object.entries(payload.value), definition.valueType, payload, context));
    return payload;
  };
});

function inherit<T extends z.ZodType>(base: z.core.$constructor<T>, schema: T, definition: T["_zod"]["def"]): void {
  base.init(schema, definition);
}

function* readEntries<Key extends PropertyKey>(
  entries: Iterable<[Key, unknown]>,
  schema: z.core.$ZodType,
  { issues }: z.core.ParsePayload,
  context: z.core.ParseContextInternal,
): Iterable<[Key, unknown]> {
  for (const [key, value] of entries) {
    if (issues.length >= MAX_PROBLEMS) return;
    const result = schema._zod.run({ value, issues: [] }, context);
    if (result instanceof Promise) throw new z.core.$ZodAsyncError();
    issues.push(...z.core.util.prefixIssues(key, result.issues));
    yield [key, result.value];
  }
}

export function listOf<T extends z.ZodType>(element: T): z.ZodArray<T> {
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- a constructor of zod's cannot be generic
  return new List({ type: "array", element }) as z.ZodArray<T>;
}

/** An object whose keys are the author's own. It is read into a Map because `z.record` drops `__proto__`. */
export function dictionaryOf<T extends z.ZodType>(valueType: T) {
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- as above
  const map = new Dictionary({ type: "map", keyType: z.string(), valueType }) as z.ZodMap<z.ZodString, T>;
  return map.transform((entries): Record<string, z.output<T>> => Object.fromEntries(entries));
}
