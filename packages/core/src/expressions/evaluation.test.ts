import { runInThisContext } from "node:vm";
import { parseExpression } from "@drover/spec";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { DeadEnd, Fault } from "./errors.ts";
import { Evaluation } from "./evaluation.ts";

const words = (text: string) => fc.constantFrom(...text.split(" "));
const call = (name: fc.Arbitrary<string>, argument: fc.Arbitrary<string>) =>
  fc.tuple(name, fc.array(argument, { maxLength: 2 })).map(([callee, args]) => `${callee}(${args.join(", ")})`);
const joined = (...parts: (string | fc.Arbitrary<string>)[]) =>
  fc.tuple(...parts.map((part) => (typeof part === "string" ? fc.constant(part) : part))).map((all) => all.join(""));

const number = words("0 1 2 3 16 (-1) (-0) (1.5) NaN (-Infinity)");
const text = fc.constantFrom("''", "'a'", "'b'", "','", "' 1 '", "'a,b,,ab'", "'0x1f'", "'ß😀'", "'[1,{\"a\":2}]'");
const list = words("[] [1,2,1] ['a',null,[2,undefined]] [NaN,0]");
const leaf = fc.oneof(number, text, list, words("true false null undefined x y x y"));
const dot = words(". . ?.");

const { expression } = fc.letrec<{ expression: string }>((tie) => {
  const any = tie("expression");
  const group = joined("(", any, ")");
  const method = (receiver: fc.Arbitrary<string>, names: string) => joined(receiver, dot, call(words(names), any));
  const textMethods =
    "includes startsWith endsWith indexOf lastIndexOf toLowerCase toUpperCase trim trimStart trimEnd toString " +
    "valueOf split slice substring concat charAt at padStart padEnd";
  const functions =
    "Number String Boolean parseInt parseFloat isNaN isFinite Array.isArray JSON.parse Object.keys Object.values " +
    "Object.entries Number.isInteger Number.isFinite Number.isNaN Number.isSafeInteger Number.parseInt " +
    "Number.parseFloat Math.abs Math.ceil Math.floor Math.round Math.trunc Math.sign Math.min Math.max Math.pow " +
    "Math.sqrt Math.cbrt Math.log Math.log2 Math.log10 Math.exp Math.hypot";
  const arrow = joined(words("() x y (x,y) (y,x) (a,b,x,y)"), " => ", any);
  return {
    expression: fc.oneof(
      { maxDepth: 3, depthSize: "medium" },
      leaf,
      joined("[", any, ", ", any, "]"),
      joined(words("! - + typeof"), group),
      joined(group, words("== != === !== < <= > >= + - * / % && || ??"), group),
      joined(group, " ? ", any, " : ", any),
      joined(group, dot, words("a b length"), words(" .a ?.a [0] ?.[1] .length")),
      joined(group, "[", any, "]"),
      method(fc.oneof(text, group), textMethods),
      method(fc.oneof(list, group), "includes indexOf lastIndexOf at join slice concat toString"),
      method(joined("(", number, ")"), "toFixed toPrecision toString"),
      call(words(functions), any),
      joined("JSON.stringify(", any, ", null, ", leaf, ")"),
      joined(fc.oneof(list, group), dot, words("some every find filter map reduce"), "(", arrow, ")"),
      joined(fc.oneof(list, group), ".reduce(", arrow, ", ", any, ")"),
    ),
  };
});

const { data } = fc.letrec((tie) => ({
  data: fc.oneof(
    { maxDepth: 2 },
    fc.constantFrom(null, true, 0, 2, -1.5, "", "a", "2", "b,a"),
    fc.array(tie("data"), { maxLength: 3 }),
    fc.dictionary(words("a b 0 length"), tie("data"), { noNullPrototype: true }),
  ),
}));

function interpret(source: string, variables: Record<string, unknown>) {
  const { root } = parseExpression(source);
  try {
    return { value: new Evaluation({ lookup: (name) => variables[name], nowMs: 0, onMissing() {} }).evaluate(root) };
  } catch (error) {
    if (error instanceof Fault || error instanceof DeadEnd) return "throws";
    throw error;
  }
}

function runNatively(source: string, variables: Record<string, unknown>) {
  const compiled = runInThisContext(`({ x, y }) => ${source}`);
  try {
    return { value: compiled(variables) };
  } catch {
    return "throws";
  }
}

test("every generated expression gives what JavaScript gives, or fails where it fails", () => {
  const withinLimit = expression.filter((source) => source.length <= 1000);
  fc.assert(
    fc.property(withinLimit, data, data, (source, x, y) => {
      expect(interpret(source, { x, y })).toEqual(runNatively(source, { x, y }));
    }),
    { seed: 1, numRuns: 10_000 },
  );
});

test("searching for a long needle agrees with JavaScript", () => {
  const runs = fc.array(fc.constantFrom("a".repeat(9), "a", "b"), { maxLength: 12 }).map((parts) => parts.join(""));
  fc.assert(
    fc.property(runs, runs, fc.integer({ min: -2, max: 90 }), (before, y, from) => {
      const source = `[x.indexOf(y, ${from}), x.lastIndexOf(y, ${from}), x.split(y), x.includes(y + 'b')]`;
      const x = before + y + before;
      expect(interpret(source, { x, y })).toEqual(runNatively(source, { x, y }));
    }),
    { seed: 1, numRuns: 1000 },
  );
});
