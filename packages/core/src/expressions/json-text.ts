import type { Json } from "@drover/spec";
import type { Budget } from "./budget.ts";
import { Fault } from "./errors.ts";
import { isPrimitive, type Value } from "./value.ts";

interface JsonStyle {
  indent: string;
  /** JSON has no NaN or Infinity. JavaScript writes null for them, which a template must not do silently. */
  nonFinite: "null" | "refuse";
}

/** A value that repeats its parts can be small in memory and vast as text, so it is measured before it is written. */
export function writeJson(root: NonNullable<Value> | null, { indent, nonFinite }: JsonStyle, budget: Budget): string {
  let chars = 0;

  function measure(value: Value, depth: number): void {
    budget.checkDepth(depth);
    budget.work(4);
    if (nonFinite === "refuse") refuseNonFinite(value);
    chars += 2 + 2 * depth * indent.length;
    if (isPrimitive(value)) chars += JSON.stringify(value ?? null).length;
    else if (Array.isArray(value)) for (const item of value) measure(item, depth + 1);
    else {
      for (const key of Object.keys(value)) {
        measure(key, 0);
        measure(value[key], depth + 1);
      }
    }
    budget.checkTextLength(chars);
  }

  measure(root, 0);
  budget.allocateText(chars);
  return JSON.stringify(root, null, indent);
}

export function refuseNonFinite(value: Value): void {
  if (typeof value === "number" && !Number.isFinite(value)) {
    throw new Fault("it gives NaN or Infinity, which JSON cannot hold; check that its operands are numbers");
  }
}

/** Punctuation inside strings is counted too, which errs on the safe side. */
export function readJson(text: string, budget: Budget): Json {
  let items = 0;
  let containers = 0;
  for (let at = 0; at < text.length; at++) {
    const char = text[at];
    if (char === "," || char === ":") items++;
    else if (char === "[" || char === "{") containers++;
  }
  budget.work(2 * items + 4 * containers);
  budget.allocateText(text.length);
  budget.allocateItems(items, containers);
  try {
    // oxlint-disable-next-line typescript/no-unsafe-return -- what JSON.parse returns is Json by definition
    return JSON.parse(text);
  } catch {
    // V8's message quotes the text.
    throw new Fault("`JSON.parse` was given text that is not JSON");
  }
}
