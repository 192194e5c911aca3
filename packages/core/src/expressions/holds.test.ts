import { parseExpression } from "@drover/spec";
import { expect, test } from "vitest";
import { ExpressionError, holds } from "./index.ts";

const state = { list: [1, 2, 3], map: { a: "x" }, key: "a", none: null, secret: "hunter2" };

function check(text: string) {
  const missing: string[] = [];
  const lookedUp: string[] = [];
  const result = holds(parseExpression(text), {
    lookup(name) {
      lookedUp.push(name);
      return name === "state" ? state : undefined;
    },
    nowMs: 1234,
    onMissing: (source) => missing.push(source),
  });
  return { result, missing, lookedUp };
}

test.each([
  ["state.list[state.list.length - 1] === 3", true, []],
  ["state.map[state.key] == 'x'", true, []],
  ["Date.now() === 1234", true, []],
  ["state.user.name != 'x'", false, ["state.user.name"]],
  ["!state.none.name", false, ["state.none.name"]],
  ["!state.user.includes('x') || true", false, ["state.user.includes"]],
  ["(state.user?.address).city ?? true", false, ["(state.user?.address).city"]],
  ["state.user != true", true, ["state.user"]],
  ["!output", true, ["output"]],
  ["state.list.every(x => !x.done)", true, ["x.done"]],
  ["state.none === null", true, []],
  ["state.user?.address.city === undefined", true, []],
  ["state.map?.b === undefined", true, []],
  ["state.a ?? state.b ?? true", true, []],
  ["typeof state.user === 'undefined'", true, []],
  ["!state.list.find(x => x > 3)", true, []],
])("%s is %s", (text, result, missing) => {
  expect(check(text)).toMatchObject({ result, missing });
});

test("a variable is looked up once, and only when it is reached", () => {
  expect(check("state.list.every(x => state.key) || steps.a").lookedUp).toEqual(["state"]);
});

test.each(["state", "state.list", "state.key", "(1)", "true"])("nothing inherited can be read from %s", (owner) => {
  const names = "['constructor', '__proto__', 'toString', 'hasOwnProperty', 'at', ['constructor']]";
  expect(check(`${names}.every(name => typeof ${owner}[name] === 'undefined')`).result).toBe(true);
});

test.each([
  ["JSON.parse(state.secret)", "`JSON.parse` was given text that is not JSON"],
  ["state.secret.map(x => x)", "a string has no method `map`"],
  ["state.map.trim()", "an object has no method `trim`"],
  ["(1).toFixed(state.secret.length * 100)", "`toFixed` takes 0 to 100 digits"],
  ["[].reduce((a, b) => a)", "`reduce` on an empty list needs a starting value"],
  ["JSON.stringify(state, ['secret'])", "the second argument of `JSON.stringify` must be null"],
])("%s fails without quoting the data", (text, cause) => {
  expect(() => check(text)).toThrow(new ExpressionError(`Cannot evaluate \`${text}\`: ${cause}`));
});
