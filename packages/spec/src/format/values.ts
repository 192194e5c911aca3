import * as z from "zod";
import { isJsonObject, type Json } from "../json.ts";
import { parsePath, PathSyntaxError } from "../state-path.ts";
import { isStorableText } from "../text.ts";

const YEAR_SECONDS = 365 * 24 * 60 * 60;
/** Writing at an index fills the list up to it. */
const MAX_WRITTEN_INDEX = 9999;

export const nonBlank = z.string().regex(/\S/, "This cannot be blank. Give it some text.");

// A failure of `z.int()`, or of `z.custom()` as it comes, makes zod skip the checks of every enclosing section and list.
export const wholeNumber = z
  .number()
  .refine(Number.isSafeInteger, "Expected a whole number.")
  .meta({ type: "integer" });

export function guarded<T>(isValid: (value: unknown) => value is T, error: string) {
  return z.custom<T>(isValid, { error, abort: false });
}

export const count = wholeNumber.min(0);
export const durationMs = count.max(YEAR_SECONDS * 1000);
export const durationSeconds = z.number().positive().max(YEAR_SECONDS);

/** Text that is stored in a column of its own rather than inside JSON. */
export function columnText(maxChars: number) {
  return nonBlank.max(maxChars).refine(isStorableText, "This cannot hold U+0000 or a lone surrogate. Remove it.");
}

// `checkJson` has vouched for these values. They are passed on as they are, because a copy by zod loses `__proto__`.
export const json = z.custom<Json>();
export const jsonObject = guarded(isJsonObject, "Expected an object.").meta({ type: "object" });
export const jsonSchema = guarded(
  (value) => isJsonObject(value) || typeof value === "boolean",
  'Expected a JSON Schema: an object such as {"type": "object"}, or a boolean.',
).meta({ anyOf: [{ type: "object" }, { type: "boolean" }] });

/** One of several words, each mapped to its canonical spelling. */
export function spelled<const T extends string>(spellings: Record<string, T>) {
  return z.enum(Object.keys(spellings)).transform((word): T => spellings[word] ?? z.NEVER);
}

/** A key that authors may expect to work. It is refused with its own reason instead of as unknown. */
export function refused(reason: string) {
  return z.never(reason).optional();
}

export function isRefused(schema: z.ZodType): boolean {
  return schema instanceof z.ZodOptional && schema.unwrap() instanceof z.ZodNever;
}

function pathWhere(objection: (segments: (string | number)[]) => string | undefined) {
  return z.string().superRefine((text, ctx) => {
    try {
      const message = objection(parsePath(text));
      if (message !== undefined) ctx.addIssue(message);
    } catch (error) {
      if (!(error instanceof PathSyntaxError)) throw error;
      ctx.addIssue(error.message);
    }
  });
}

export const readPath = pathWhere(() => undefined);

export const writePath = pathWhere((segments) => {
  if (typeof segments[0] !== "string") return 'A place in the state begins with a key. Write a path like "a.b[0].c".';
  const padding = segments.reduce<number>((sum, segment) => sum + (typeof segment === "number" ? segment : 0), 0);
  return padding > MAX_WRITTEN_INDEX
    ? `The indexes of a path that is written to may add up to ${MAX_WRITTEN_INDEX}. Use a key instead.`
    : undefined;
});
