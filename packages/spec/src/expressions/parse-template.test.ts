import { expect, test } from "vitest";
import { parseTemplate } from "./index.ts";

test("gathers the reads of every placeholder, and none from keys", () => {
  const { reads } = parseTemplate({
    "{{ key }}": ["{{ input }}", { b: "{{ steps.a.output }}, {{ steps.b.output }}" }],
  });
  expect(reads).toEqual({ variables: new Set(["input", "steps"]), steps: new Set(["a", "b"]), stateKeys: new Set() });
});

test.each([`"}}"`, `'}}'`, String.raw`"\"}}"`, `"'" + '}}'`])("braces in %s do not end the placeholder", (source) => {
  expect(parseTemplate(`{{ ${source} }}`).root).toMatchObject({ kind: "placeholder", expression: { source } });
});

test("closing braces on their own are text", () => {
  expect(parseTemplate(`{"a": {"b": {{ input }}}}`).root).toMatchObject({
    pieces: [`{"a": {"b": `, { source: "input" }, "}}"],
  });
});

test.each([
  ["Hello {{ input", "column 7: `{{` has no closing `}}`"],
  ["Hello {{ 'input }}", "column 7: a string in this placeholder is never closed"],
  ["Hello {{ }}", "column 9: the expression is empty"],
  ["Hello\n{{ input }} {{ a b }}", "line 2, column 18: unexpected `b`"],
])("a fault in %j is placed in the value and in the string", (text, message) => {
  expect(() => parseTemplate({ rows: [0, { text }] })).toThrow(
    expect.objectContaining({ path: ["rows", 1, "text"], message: expect.stringContaining(message) }),
  );
});
