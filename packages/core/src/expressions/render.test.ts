import { parseTemplate } from "@drover/spec";
import { beforeEach, expect, test } from "vitest";
import { ExpressionError, render, renderText } from "./index.ts";

const state = { count: 2, tags: ["a", "b"], user: { name: "Ada" }, none: null, nested: "{{ state.count }}" };
let missing: string[];
const environment = { lookup: () => state, nowMs: 0, onMissing: (source: string) => missing.push(source) };

beforeEach(() => {
  missing = [];
});

test.each([
  ["{{ state.count }}", 2],
  ["{{state.user}}", { name: "Ada" }],
  ["{{ state.none }}", null],
  [" {{ state.count }}", " 2"],
  ["{{ state.user }} {{ state.tags }}[{{ state.none }}]{{ true }}", `{"name":"Ada"} ["a","b"][]true`],
  ["{{ state.nested }}", "{{ state.count }}"],
  ["{{ state.nested }}!", "{{ state.count }}!"],
  [`{{ "{{" }} x }}`, "{{ x }}"],
  [`Hi {{ state.boss?.name ?? "" }}`, "Hi "],
  ["{{ [undefined] }}", [null]],
  [{ "{{ key }}": [1, null, "{{ state.count }}"] }, { "{{ key }}": [1, null, 2] }],
])("%j renders as %j", (template, expected) => {
  expect(render(parseTemplate(template), environment)).toEqual(expected);
  expect(missing).toEqual([]);
});

test("a lone placeholder with no value leaves its key out, or null in a list, and is reported", () => {
  const template = parseTemplate({ a: "{{ state.a }}", b: ["{{ state.b.c.d }}"] });
  expect(render(template, environment)).toStrictEqual({ b: [null] });
  expect(missing).toEqual(["state.a", "state.b.c.d"]);
  expect(render(parseTemplate("{{ state.a }}"), environment)).toBeUndefined();
});

test.each(["state.boss", "state.boss.name"])("a gap in text throws and names {{ %s }}", (source) => {
  const message = `{{ ${source} }} has no value. If that is expected, add \`?? ""\``;
  expect(() => render(parseTemplate(`Hi {{ ${source} }}`), environment)).toThrow(message);
  expect(() => renderText(parseTemplate(`{{ ${source} }}`), environment)).toThrow(message);
});

test.each([
  ["{{ state.user }}", `{"name":"Ada"}`],
  ["{{ state.user.name }}", "Ada"],
  ["{{ state.none }}", ""],
  ["No placeholders", "No placeholders"],
])("the prompt %j is %j", (template, expected) => {
  expect(renderText(parseTemplate(template), environment)).toBe(expected);
});

test.each(["{{ state.total + 1 }}", "{{ [1 / 0] }}", "Sum: {{ state.total + 1 }}"])(
  "%s is not turned into null",
  (text) => {
    expect(() => render(parseTemplate(text), environment)).toThrow(ExpressionError);
  },
);

test("a result shares nothing with the state", () => {
  expect(render(parseTemplate("{{ state.tags }}"), environment)).not.toBe(state.tags);
});

test("a key named __proto__ stays data", () => {
  const result = render(parseTemplate(JSON.parse(`{"__proto__": "{{ state.user }}"}`)), environment);
  expect(JSON.stringify(result)).toBe(`{"__proto__":{"name":"Ada"}}`);
});
