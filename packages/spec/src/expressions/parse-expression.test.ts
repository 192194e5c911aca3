import { expect, test } from "vitest";
import { ExpressionSyntaxError, parseExpression } from "./index.ts";

test.each([
  ["", "column 1: the expression is empty"],
  ["state.a ===", "column 12: the expression ends too early"],
  ["state.a === === 1", "column 13: unexpected token"],
  ["state.a and state.b", "column 9: unexpected `and state.b`"],
  ["a; b", "column 2: unexpected `; b`"],
  ["a &&\n  b = 1", "line 1, column 1"],
  ["a &&\n  (b = 1)", "line 2, column 4: assignment is not allowed"],
  ["a, b", "comma operator"],
  ["a++", "operator `++`"],
  ["delete a.b", "operator `delete`"],
  ["void 0", "operator `void`"],
  ["a ** 2", "operator `**`"],
  ["a | 1", "operator `|`"],
  ["'a' in b", "operator `in`"],
  ["a instanceof b", "operator `instanceof`"],
  ["new Date()", "`new` is not allowed"],
  ["/a/.source", "regular expressions"],
  ["1n", "BigInt"],
  ["`a`", "template literals"],
  ["({}).a", "object literals"],
  ["[...a]", "spread"],
  ["Math.max(...a)", "spread"],
  ["[1, , 2]", "empty places"],
  ["this", "this syntax is not allowed"],
  ["import('fs')", "this syntax is not allowed"],
  ["(function () {})", "this syntax is not allowed"],
  ["x => x", "only inside some, every"],
  ["a.constructor", "column 3: `constructor` cannot be read"],
  ["a['__proto__']", "`__proto__` cannot be read"],
  ["a?.prototype", "`prototype` cannot be read"],
  ["Math.PI", "`Math` can only be used in a call to Math.abs"],
  ["Math.random()", "`Math.random` is not a function"],
  ["eval('1')", "`eval` is not a function"],
  ["a.repeat(2)", "column 3: `a.repeat` is not an allowed method; there are includes"],
  ["a['trim']()", "is not an allowed method"],
  ["a.trim?.()", "`?.()` is not allowed"],
  ["a.filter(Boolean)", "`filter` takes an inline arrow function"],
  ["a.map(x => x, b)", "`map` takes an inline arrow function"],
  ["a.map(x => { return x })", "without braces"],
  ["a.map(async x => x)", "cannot be async"],
  ["a.map(([x]) => x)", "plain name"],
  ["a.map(String => String(1))", "`String` is not a function"],
  ["a".repeat(1001), "1001 characters, and the limit is 1000"],
])("refuses case %#", (text, message) => {
  expect(() => parseExpression(text)).toThrow(ExpressionSyntaxError);
  expect(() => parseExpression(text)).toThrow(message);
});

test("the deepest expression within the length limit parses", () => {
  expect(parseExpression(`${"(".repeat(499)}a${")".repeat(499)}`).root).toEqual({ kind: "variable", name: "a" });
});

test.each([
  ["1 + Math.abs(-1) > NaN ? undefined : null", [], []],
  ["state.rows.some(row => row.id === input)", ["input", "state"], []],
  ["a.reduce((sum, x) => sum + x, x)", ["a", "x"], []],
  ["steps.draft.output + steps['fact-check']?.output + steps[2]", ["steps"], ["2", "draft", "fact-check"]],
  ["state[steps.pick.output]", ["state", "steps"], ["pick"]],
  ["state.list.map(steps => steps.x)", ["state"], []],
  ["steps[state.id].output", ["state", "steps"], "all"],
  ["steps.a.output + Object.keys(steps)", ["steps"], "all"],
  ["steps.valueOf().a", ["steps"], "all"],
])("%s says what it reads", (text, variables, steps) => {
  const { reads } = parseExpression(text);
  expect(reads.variables).toEqual(new Set(variables));
  expect(reads.steps).toEqual(steps === "all" ? steps : new Set(steps));
});

test.each([
  ["state.text.trim() + state?.['Ticket no']", ["text", "Ticket no"]],
  ["state[state.pick] + Object.keys(state)", ["pick"]],
  ["list.map(state => state.x) + steps.a.state.y", []],
])("%s names the state's keys %j", (text, keys) => {
  expect(parseExpression(text).reads.stateKeys).toEqual(new Set(keys));
});
