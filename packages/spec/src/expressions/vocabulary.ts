export const STEP_VARIABLES: readonly string[] = ["input", "state", "previous", "steps"];
export const EDGE_VARIABLES: readonly string[] = [...STEP_VARIABLES, "output", "error"];

/** Also what bounds the depth of a tree, and so of every walk over one. */
export const MAX_EXPRESSION_CHARS = 1000;

export const UNARY_OPERATORS = ["!", "-", "+", "typeof"] as const;
export const BINARY_OPERATORS = ["==", "!=", "===", "!==", "<", "<=", ">", ">=", "+", "-", "*", "/", "%"] as const;

// prettier-ignore
export const METHODS = [
  "includes", "startsWith", "endsWith", "indexOf", "lastIndexOf", "toLowerCase", "toUpperCase",
  "trim", "trimStart", "trimEnd", "toString", "valueOf", "split", "slice", "substring", "join", "concat",
  "charAt", "at", "padStart", "padEnd", "toFixed", "toPrecision",
] as const;

/** The methods that take an inline arrow function, which is the only place where one may stand. */
export const ITERATIONS = ["some", "every", "find", "filter", "map", "reduce"] as const;

// prettier-ignore
export const FUNCTIONS = [
  "Number", "String", "Boolean", "parseInt", "parseFloat", "isNaN", "isFinite",
  "Array.isArray", "Date.now", "JSON.parse", "JSON.stringify", "Object.keys", "Object.values", "Object.entries",
  "Number.isInteger", "Number.isFinite", "Number.isNaN", "Number.isSafeInteger", "Number.parseInt", "Number.parseFloat",
  "Math.abs", "Math.ceil", "Math.floor", "Math.round", "Math.trunc", "Math.sign", "Math.min", "Math.max", "Math.pow",
  "Math.sqrt", "Math.cbrt", "Math.log", "Math.log2", "Math.log10", "Math.exp", "Math.hypot",
] as const;

export const GLOBALS: ReadonlySet<string> = new Set(FUNCTIONS.map((name) => name.replace(/\..*/, "")));

export const REFUSED_PROPERTIES: ReadonlySet<unknown> = new Set(["constructor", "prototype", "__proto__"]);

export type UnaryOperator = (typeof UNARY_OPERATORS)[number];
export type BinaryOperator = (typeof BINARY_OPERATORS)[number];
export type MethodName = (typeof METHODS)[number];
export type IterationName = (typeof ITERATIONS)[number];
export type FunctionName = (typeof FUNCTIONS)[number];

export function isOneOf<Name extends string>(names: readonly Name[], name: string): name is Name {
  return names.some((candidate) => candidate === name);
}
