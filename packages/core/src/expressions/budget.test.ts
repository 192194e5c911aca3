import { parseTemplate } from "@drover/spec";
import { expect, test } from "vitest";
import { ExpressionError, render } from "./index.ts";

const EIGHT_MIB = 8 * 2 ** 20;
const rows = Array.from({ length: 200_000 }, (_, id) => ({ id, name: `customer ${id}`, n: 1 }));
const variables: Record<string, unknown> = {
  text: "Some words here\n".repeat(EIGHT_MIB / 16),
  same: "a".repeat(EIGHT_MIB),
  ones: Array.from({ length: EIGHT_MIB / 2 }, () => 1),
  rows,
  json: JSON.stringify(rows),
  hundred: Array.from({ length: 100 }, (_, index) => index),
};

function run(template: string) {
  return render(parseTemplate(template), { lookup: (name) => variables[name], nowMs: 0, onMissing() {} });
}

test.each([
  ["text.trim().toLowerCase().includes('absent')", false],
  ["text.lastIndexOf('a phrase that is not there')", -1],
  ["text.includes(text.slice(1000))", true],
  ["text.split(' ').map(word => word.toUpperCase()).filter(word => word).join(' ').length", EIGHT_MIB],
  ["('<' + text + '>').length", EIGHT_MIB + 2],
  ["ones.reduce((sum, one) => sum + one, 0)", EIGHT_MIB / 2],
  ["JSON.stringify(ones).length", EIGHT_MIB + 1],
  ["JSON.parse(json).filter(row => row.name.endsWith('999')).length", 200],
  ["JSON.stringify(rows, null, 2).length > json.length", true],
  ["rows.map(row => Object.keys(row).length).at(-1)", 3],
])("ordinary work on 8 MiB passes: %s", (source, expected) => {
  expect(run(`{{ ${source} }}`)).toBe(expected);
});

const DOUBLED = "hundred.reduce(pair => [pair, pair], [])";
const DEEP = "rows.reduce(inner => [inner], [])";

test.each([
  ["''.padStart(1e9)", "text of more than"],
  ["''.padEnd(Infinity)", "text of more than"],
  ["hundred.map(x => ''.padEnd(3e7))", "MiB of values"],
  ["hundred.reduce(s => s + s, 'a')", "text of more than"],
  ["hundred.reduce(s => s.concat(s), 'a')", "text of more than"],
  ["hundred.reduce(list => list.concat(list), [1])", "MiB of values"],
  ["hundred.join(text)", "text of more than"],
  ["hundred.map(x => text.split(' '))", "MiB of values"],
  ["hundred.map(x => Object.entries(text))", "operations"],
  ["hundred.map(x => JSON.parse(json))", "MiB of values"],
  ["rows.map(a => rows.map(b => 0))", "operations"],
  ["rows.some(a => rows.some(b => false))", "operations"],
  ["rows.some(row => ones.includes(2))", "operations"],
  ["rows.some(row => text.includes('absent'))", "operations"],
  ["same.includes('b'.padStart(1e5, 'a').padEnd(2e5, 'a'))", "operations"],
  ["same.lastIndexOf('b'.padStart(1e5, 'a'))", "operations"],
  [`JSON.stringify(${DOUBLED})`, "text of more than|operations"],
  [`${DOUBLED} == 1`, "MiB of values|text of more than"],
  [DOUBLED, "text of more than|operations"],
  [`String(${DEEP})`, "nested more than"],
  [DEEP, "nested more than"],
])("runaway work is stopped: %s", (source, limit) => {
  expect(() => run(`{{ ${source} }}`)).toThrow(
    expect.objectContaining({ name: ExpressionError.name, message: expect.stringMatching(limit) }),
  );
});

test("the placeholders of a template share one budget", () => {
  expect(() => run("{{ text }}".repeat(100))).toThrow("MiB of values");
});
