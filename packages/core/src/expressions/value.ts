import type { Budget } from "./budget.ts";

export type Primitive = string | number | boolean | null | undefined;

/** JSON, plus undefined and the numbers that JSON lacks. No function is ever a value. */
export type Value = Primitive | Value[] | { [key: string]: Value };

export function isPrimitive(value: Value): value is Primitive {
  return typeof value !== "object" || value === null;
}

/**
 * JavaScript's own coercion would walk nested lists at no charge and consult the data's `toString` and `valueOf`
 * keys. So every operand passes through here, and native operators only ever see primitives.
 */
export function toPrimitive(value: Value, budget: Budget): Primitive {
  if (typeof value === "string") budget.scan(value.length);
  if (isPrimitive(value)) return value;
  return Array.isArray(value) ? joinList(value, ",", budget) : "[object Object]";
}

export function toText(value: Value, budget: Budget): string {
  // Printing a number takes several times as long as evaluating a term.
  if (typeof value === "number") budget.work(4);
  return String(toPrimitive(value, budget));
}

export function toNumber(value: Value, budget: Budget): number {
  return Number(toPrimitive(value, budget));
}

/** For the arguments whose absence means something other than NaN. */
export function toOptionalNumber(value: Value, budget: Budget): number | undefined {
  return value === undefined ? undefined : toNumber(value, budget);
}

export function joinList(list: readonly Value[], separator: string, budget: Budget, depth = 1): string {
  budget.checkDepth(depth);
  budget.work(list.length);
  budget.allocateItems(list.length);
  const texts = list.map((item) =>
    Array.isArray(item) ? joinList(item, ",", budget, depth + 1) : toText(item ?? "", budget),
  );
  return joinTexts(texts, separator, budget);
}

export function joinTexts(texts: readonly string[], separator: string, budget: Budget): string {
  const separatorChars = separator.length * Math.max(0, texts.length - 1);
  budget.allocateText(texts.reduce((chars, text) => chars + text.length, separatorChars));
  return texts.join(separator);
}

/** Own properties only, which include the indexes and `length` of a text or a list. No prototype is reachable. */
export function readProperty(owner: NonNullable<Value>, key: Value, budget: Budget): Value {
  const name = typeof key === "number" ? key : toText(key, budget);
  const properties = asObject(owner);
  return Object.hasOwn(properties, name) ? properties[name] : undefined;
}

export function asObject(value: NonNullable<Value>): Record<string | number, Value> {
  // oxlint-disable-next-line typescript/no-unsafe-return -- the own properties of a value, boxed or not, are values
  return Object(value);
}

export function describeType(value: NonNullable<Value>): string {
  if (Array.isArray(value)) return "a list";
  return typeof value === "object" ? "an object" : `a ${typeof value}`;
}
