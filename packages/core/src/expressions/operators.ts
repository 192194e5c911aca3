import type { BinaryOperator, UnaryOperator } from "@drover/spec";
import type { Budget } from "./budget.ts";
import { isPrimitive, toNumber, toPrimitive, toText, type Value } from "./value.ts";

type Binary<Result> = (left: Value, right: Value, budget: Budget) => Result;

export const UNARY: Record<UnaryOperator, (operand: Value, budget: Budget) => Value> = {
  "!": (operand) => !operand,
  "-": (operand, budget) => -toNumber(operand, budget),
  "+": toNumber,
  typeof: (operand) => typeof operand,
};

export const BINARY: Record<BinaryOperator, Binary<Value>> = {
  "===": strictlyEqual,
  "!==": (left, right, budget) => !strictlyEqual(left, right, budget),
  "==": looselyEqual,
  "!=": (left, right, budget) => !looselyEqual(left, right, budget),
  "<": ordering((left, right) => left < right),
  "<=": ordering((left, right) => left <= right),
  ">": ordering((left, right) => left > right),
  ">=": ordering((left, right) => left >= right),
  "+": add,
  "-": arithmetic((left, right) => left - right),
  "*": arithmetic((left, right) => left * right),
  "/": arithmetic((left, right) => left / right),
  "%": arithmetic((left, right) => left % right),
};

function strictlyEqual(left: Value, right: Value, budget: Budget): boolean {
  if (typeof left === "string" && typeof right === "string" && left.length === right.length) budget.scan(left.length);
  return left === right;
}

function looselyEqual(left: Value, right: Value, budget: Budget): boolean {
  if (left === null || left === undefined || right === null || right === undefined) {
    return (left ?? null) === (right ?? null);
  }
  if (!isPrimitive(left) && !isPrimitive(right)) return left === right;
  // oxlint-disable-next-line eqeqeq -- this is the language's `==`
  return toPrimitive(left, budget) == toPrimitive(right, budget);
}

function ordering(test: <Operand extends string | number>(left: Operand, right: Operand) => boolean): Binary<boolean> {
  return (left, right, budget) => {
    const a = toPrimitive(left, budget);
    const b = toPrimitive(right, budget);
    return typeof a === "string" && typeof b === "string" ? test<string>(a, b) : test(Number(a), Number(b));
  };
}

function arithmetic(calculate: (left: number, right: number) => number): Binary<number> {
  return (left, right, budget) => calculate(toNumber(left, budget), toNumber(right, budget));
}

function add(left: Value, right: Value, budget: Budget): Value {
  const addsAsText = (value: Value) => typeof value === "string" || !isPrimitive(value);
  if (!addsAsText(left) && !addsAsText(right)) return Number(left) + Number(right);
  const a = toText(left, budget);
  const b = toText(right, budget);
  // V8 puts off the copy until the text is read, but nothing would charge for it then.
  budget.allocateText(a.length + b.length);
  return a + b;
}
