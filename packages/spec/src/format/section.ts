import * as z from "zod";
import { MAX_PROBLEMS } from "../checked.ts";
import { isJsonObject, type JsonObject } from "../json.ts";
import { quote, suggest } from "../wording.ts";
import { isRefused } from "./values.ts";

type Shape = Record<string, z.ZodType>;

/** Keys that any section may carry. They are kept and never read. */
export const ANNOTATION_KEY = /^(?:x[-_]|(?:\$schema|description|metadata)$)/;

/** An object of the format. Its parsed value also holds the author's annotations, which the type leaves out. */
export function fields<S extends Shape>(shape: S): z.ZodObject<S> {
  return z.looseObject(shape) as z.ZodObject<S>;
}

/** Reads `object` by the rules of the whole format: null is absent, and an unknown key is a problem. */
export function section<T extends z.ZodObject<Shape>>(object: T) {
  return z.preprocess((raw, ctx) => (isJsonObject(raw) ? knownEntries(raw, object.shape, ctx) : raw), object);
}

/** A section whose fields depend on its `tag`. A variant whose tag has a default is the one for an absent tag. */
export function variants<const T extends readonly [z.ZodObject<Shape>, ...z.ZodObject<Shape>[]]>(
  tag: string,
  options: T,
) {
  const variantFor = (value: unknown) => options.find(({ shape }) => shape[tag]?.safeParse(value).success);
  const byTag = new Map<unknown, z.ZodObject<Shape>>();

  return z.preprocess(
    (raw, ctx) => {
      if (!isJsonObject(raw)) return raw;
      const value = raw[tag] ?? undefined;
      const variant = byTag.get(value) ?? variantFor(value);
      if (variant === undefined) return raw;
      byTag.set(value, variant);
      return knownEntries(raw, variant.shape, ctx, (key) =>
        options.some(({ shape }) => Object.hasOwn(shape, key))
          ? `It belongs to another ${quote(tag)}: set that, or remove the key.`
          : undefined,
      );
    },
    z.discriminatedUnion(tag, options),
  );
}

function knownEntries(
  raw: JsonObject,
  shape: Shape,
  ctx: z.RefinementCtx,
  explain?: (key: string) => string | undefined,
): JsonObject {
  const entries: JsonObject = {};
  for (const [key, value] of Object.entries(raw)) {
    if (Object.hasOwn(shape, key)) {
      if (value !== null && value !== undefined) entries[key] = value;
    } else if (ANNOTATION_KEY.test(key)) {
      entries[key] = value;
    } else if (ctx.issues.length < MAX_PROBLEMS) {
      const message = `Unknown key ${quote(key)}. ${explain?.(key) ?? adviseOnKey(key, shape)}`;
      // This is the one code that lets zod go on to check the section's other fields.
      ctx.addIssue({ code: "unrecognized_keys", keys: [key], path: [key], message, continue: true });
    }
  }
  return entries;
}

function adviseOnKey(key: string, shape: Shape): string {
  const known = Object.entries(shape).flatMap(([name, schema]) => (isRefused(schema) ? [] : [name]));
  return suggest(key, known, `Use one of ${known.join(", ")}, or begin a key of your own with "x-".`);
}

export function atMostOneOf(...keys: string[]) {
  return keyRule((object) => {
    const given = keys.filter((key) => object[key] !== undefined && object[key] !== false);
    if (given.length < 2) return undefined;
    return {
      path: given.slice(1, 2),
      message: `${given.map(quote).join(" and ")} cannot be given together. Keep one of them.`,
    };
  });
}

export function atLeastOneOf(usual: string, ...others: string[]) {
  return keyRule((object) => {
    if ([usual, ...others].some((key) => object[key] !== undefined)) return undefined;
    return { path: [usual], message: `${quote(usual)} is missing. Add it, or ${others.map(quote).join(" or ")}.` };
  });
}

/** A rule about which keys are present. Unlike a plain refinement it also runs when some of their values are wrong. */
export function keyRule(rule: (object: JsonObject) => { path: string[]; message: string } | undefined) {
  return z.superRefine<unknown>(
    (value, ctx) => {
      const broken = isJsonObject(value) ? rule(value) : undefined;
      if (broken !== undefined) ctx.addIssue({ code: "custom", ...broken });
    },
    { when: () => true },
  );
}

/** Canonical documents leave out what is absent, so that they equal what they become after a trip through JSON. */
export function withoutAbsent<T extends object>(object: T): T {
  const present = { ...object };
  for (const key in present) if (present[key] === undefined) delete present[key];
  return present;
}
