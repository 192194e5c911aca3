import type { FunctionName } from "@drover/spec";
import type { Budget } from "./budget.ts";
import { Fault } from "./errors.ts";
import { readJson, writeJson } from "./json-text.ts";
import { asObject, toNumber, toText, type Value } from "./value.ts";

type Builtin = (args: readonly Value[], budget: Budget, nowMs: number) => Value;

const parseInteger: Builtin = ([text, radix], budget) => parseInt(toText(text, budget), toNumber(radix, budget));
const parseDecimal: Builtin = ([text], budget) => parseFloat(toText(text, budget));

export const FUNCTIONS: Record<FunctionName, Builtin> = {
  Number: (args, budget) => (args.length === 0 ? 0 : toNumber(args[0], budget)),
  String: (args, budget) => (args.length === 0 ? "" : toText(args[0], budget)),
  Boolean: ([value]) => Boolean(value),
  parseInt: parseInteger,
  parseFloat: parseDecimal,
  isNaN: ([value], budget) => Number.isNaN(toNumber(value, budget)),
  isFinite: ([value], budget) => Number.isFinite(toNumber(value, budget)),
  "Array.isArray": ([value]) => Array.isArray(value),
  "Date.now": (_args, _budget, nowMs) => nowMs,
  "JSON.parse": ([text], budget) => readJson(toText(text, budget), budget),
  "JSON.stringify": stringify,
  "Object.keys": listing((key) => key),
  "Object.values": listing((_key, value) => value),
  "Object.entries": listing((key, value) => [key, value]),
  "Number.isInteger": ([value]) => Number.isInteger(value),
  "Number.isFinite": ([value]) => Number.isFinite(value),
  "Number.isNaN": ([value]) => Number.isNaN(value),
  "Number.isSafeInteger": ([value]) => Number.isSafeInteger(value),
  "Number.parseInt": parseInteger,
  "Number.parseFloat": parseDecimal,
  "Math.abs": numeric(Math.abs),
  "Math.ceil": numeric(Math.ceil),
  "Math.floor": numeric(Math.floor),
  "Math.round": numeric(Math.round),
  "Math.trunc": numeric(Math.trunc),
  "Math.sign": numeric(Math.sign),
  "Math.min": numeric(Math.min),
  "Math.max": numeric(Math.max),
  "Math.pow": numeric(Math.pow),
  "Math.sqrt": numeric(Math.sqrt),
  "Math.cbrt": numeric(Math.cbrt),
  "Math.log": numeric(Math.log),
  "Math.log2": numeric(Math.log2),
  "Math.log10": numeric(Math.log10),
  "Math.exp": numeric(Math.exp),
  "Math.hypot": numeric(Math.hypot),
};

function numeric(calculate: (...numbers: number[]) => number): Builtin {
  return (args, budget) => calculate(...args.map((arg) => toNumber(arg, budget)));
}

function listing(pick: (key: string, value: Value) => Value): Builtin {
  return ([owner], budget) => {
    if (owner === undefined || owner === null) {
      throw new Fault("`Object.keys`, `values` and `entries` cannot list a missing value; add `?? []`");
    }
    const pay = (count: number) => {
      budget.work(16 * count);
      budget.allocateItems(3 * count, count + 1);
    };
    // The keys of a text or a list do not exist until they are asked for.
    const indexed = typeof owner === "string" || Array.isArray(owner);
    if (indexed) pay(owner.length);
    const properties = asObject(owner);
    const keys = Object.keys(properties);
    if (!indexed) pay(keys.length);
    return keys.map((key) => pick(key, properties[key]));
  };
}

function stringify([value, replacer, space]: readonly Value[], budget: Budget): Value {
  if (Array.isArray(replacer)) throw new Fault("the second argument of `JSON.stringify` must be null");
  if (value === undefined) return undefined;
  const indent = typeof space === "number" ? "".padEnd(Math.min(space, 10)) : typeof space === "string" ? space : "";
  return writeJson(value, { indent: indent.slice(0, 10), nonFinite: "null" }, budget);
}
