import type * as z from "zod";
import { firstProblems } from "../checked.ts";
import type { Problem } from "../errors.ts";
import { isJsonObject } from "../json.ts";
import type { Place } from "../place.ts";
import { pointer } from "../pointer.ts";
import { quote, quoteAll, suggest } from "../wording.ts";

/** `value` is absent exactly when there are problems. */
export interface Reading<T> {
  value?: T;
  problems: Problem[];
}

export function readShape<T>(schema: z.ZodType<T>, { value, path }: Place): Reading<T> {
  const parsed = schema.safeParse(value, { error: describeIssue });
  if (parsed.success) return { value: parsed.data, problems: [] };
  return { problems: firstProblems(problemsOf(parsed.error.issues, path)) };
}

function* problemsOf(issues: readonly z.core.$ZodIssue[], parentPath: string): Iterable<Problem> {
  for (const issue of issues) {
    const path = parentPath + pointer(...issue.path.map(String));
    // Of a union's branches, the one that takes this type of value is the one that the author meant.
    const meant = issue.code === "invalid_union" ? issue.errors.find((branch) => !wantedType(branch)) : undefined;
    if (meant === undefined) yield { path, message: issue.message };
    else yield* problemsOf(meant, path);
  }
}

const TYPE_NAMES: Record<string, string> = {
  array: "a list",
  map: "an object",
  object: "an object",
  boolean: "true or false",
};

const nameType = (type: string) => TYPE_NAMES[type] ?? `a ${type}`;

function wantedType([first]: readonly z.core.$ZodIssue[]): string | undefined {
  return first?.code === "invalid_type" && first.path.length === 0 ? nameType(first.expected) : undefined;
}

function describeIssue(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case "invalid_type":
      return mismatch(nameType(issue.expected), issue);
    case "invalid_value":
      return notOneOf(issue.values, issue.input, issue);
    case "invalid_union":
      if (issue.discriminator !== undefined && isJsonObject(issue.input) && Array.isArray(issue.options)) {
        return notOneOf(issue.options, issue.input[issue.discriminator], issue);
      }
      return mismatch(issue.errors.flatMap((branch) => wantedType(branch) ?? []).join(" or "), issue);
    case "too_small":
      if (issue.origin === "array") return "This list is empty. Give it at least one entry.";
      return `This is too small. Use a number ${issue.inclusive ? "of at least" : "above"} ${issue.minimum}.`;
    case "too_big":
      if (issue.origin === "string") return `This is too long. Use at most ${issue.maximum} characters.`;
      return `This is too large. Use a number of at most ${issue.maximum}.`;
    default:
      return undefined;
  }
}

function mismatch(wanted: string, { input, path }: Pick<z.core.$ZodRawIssue, "input" | "path">): string {
  const key = path?.at(-1);
  if (input === undefined && typeof key === "string") return `${quote(key)} is missing. Add it, as ${wanted}.`;
  return `Expected ${wanted}, not ${describeValue(input)}.`;
}

function notOneOf(allowed: readonly unknown[], input: unknown, { path }: z.core.$ZodRawIssue): string {
  const words = allowed.filter((word) => typeof word === "string");
  const cause = mismatch(`one of ${quoteAll(words)}`, { input, path });
  return typeof input === "string" ? `${cause} ${suggest(input, words, "")}`.trimEnd() : cause;
}

function describeValue(value: unknown): string {
  if (typeof value === "string") return quote(value);
  if (Array.isArray(value)) return "a list";
  return isJsonObject(value) ? "an object" : String(value);
}
