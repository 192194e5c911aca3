import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DEFAULT_LIMITS, pointer } from "@drover/spec";
import * as fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { readDocument, readJsonOption } from "./document.ts";

const folder = mkdtempSync(join(tmpdir(), "drover-documents-"));
afterAll(() => rmSync(folder, { recursive: true }));

function read(name, content, maxBodyBytes = 16_000_000) {
  writeFileSync(join(folder, name), content);
  return readDocument(join(folder, name), { maxBodyBytes, limits: DEFAULT_LIMITS });
}

function refusal(fields, message) {
  return { problems: [{ ...fields, message: expect.stringContaining(message) }] };
}

test.each([
  ["a.json", '\uFEFF{\r\n"text": "é\\nx\\n"\r\n}\r\n'],
  ["a.JSON", '{"text": "é\\nx\\n"}'],
  ["a.YML", "\uFEFFtext: |\r\n  é\r\n  x\r\n"],
  ["a.yaml", "---\rtext: |\r  é\r  x\r"],
  ["no-extension", '{\n\t"text": "é\\nx\\n"\n}'],
])("%s is read as it was meant", async (name, content) => {
  expect((await read(name, content)).value).toEqual({ text: "é\nx\n" });
});

test.each([
  ["Latin-1", Buffer.from('{"a": "é"}', "latin1")],
  ["UTF-16", Buffer.from('\uFEFF{"a": 1}', "utf16le")],
])("%s is refused, not mangled", async (_, bytes) => {
  await expect(read("a.json", bytes)).rejects.toMatchObject(refusal({}, "not UTF-8"));
});

test.each([
  ["a.json", '{\n  "a": 1,\n}', 3, 1, "Expected double-quoted property name"],
  ["a.json", '{\n  "a": [1,]\n}', 2, 11, 'Unexpected character "]"'],
  ["a.json", '{\n  "a": “b”\n}', 2, 8, 'Unexpected character "“"'],
  ["a.json", '{\n  "a":\n', 2, 7, "ends too early"],
  ["a.json", "{}\n{}", 2, 1, "after JSON"],
  ["a.json", '{"a": {"b": 1,\n "\\u0062": 2}}', 2, 2, '"b" appears twice'],
  ["a.json", '{"a": 1e999}', 1, 2, "Infinity"],
  ["a.json", "[".repeat(100_000) + "]".repeat(100_000), 1, 65, "DROVER_MAX_JSON_DEPTH"],
  ["a.yaml", "a:\n  1: x\n  '1': y", 3, 3, '"1" appears twice'],
  ["a.yaml", "a:\n\tb: 1", 2, 1, "Tabs"],
  ["a.yaml", "prompt: {{ input }}", 1, 10, "needs quotes"],
  ["a.yaml", "%YAML 1.1\n---\na: !!omap [b: 1]", 3, 4, "omap"],
  ["a.yaml", "a: !include b.yaml", 1, 4, "!include"],
  ["a.yaml", "a: 1\n---\nb: 2", 2, 1, "second document"],
  ["a.yaml", "a: &a [*a]", 1, 8, "No anchor &a"],
])("mistake %# in %s is refused with its line and column", async (name, content, line, column, message) => {
  await expect(read(name, content)).rejects.toMatchObject(refusal({ line, column }, message));
});

test("one anchor may serve a thousand steps, and merges work", async () => {
  const { value } = await read("a.yaml", `- &shared { a: 1, b: 1 }\n${"- { <<: *shared, b: 2 }\n".repeat(1000)}`);

  expect(value).toEqual([{ a: 1, b: 1 }, ...Array.from({ length: 1000 }, () => ({ a: 1, b: 2 }))]);
});

test.each([
  ["lists", (alias) => `[${alias}, ${alias}]`],
  ["merges", (alias) => `{ <<: [${alias}, ${alias}] }`],
])("an alias bomb made of %s is refused", async (_, double) => {
  const levels = Array.from({ length: 60 }, (__, level) => `- &a${level + 1} ${double(`*a${level}`)}`);

  await expect(read("a.yaml", `- &a0 { a: 1 }\n${levels.join("\n")}`)).rejects.toMatchObject(refusal({}, "aliases"));
});

test("a file past a limit is refused with the limit", async () => {
  await expect(read("a.json", "[1, 2]", 5)).rejects.toMatchObject(refusal({}, "DROVER_MAX_BODY_BYTES=5"));
  await expect(read("a.yaml", `[${"1,".repeat(300_000)}]`)).rejects.toMatchObject(refusal({}, "500000 tokens"));
  expect((await read("a.json", "[1, 2]", 6)).value).toEqual([1, 2]);
});

test("a pointer to something missing leads to its nearest ancestor", async () => {
  const { locate } = await read("a.yaml", "steps:\n  - id: a\n  - id: b\nother:\n  agent_id: c");

  expect(locate([{ path: "/steps/1/agent_id", message: "" }])).toMatchObject([{ line: 3, column: 5 }]);
});

test("every pointer into any JSON text leads to its own key or element", () => {
  function* entries(value, path: string[] = []) {
    if (typeof value !== "object" || value === null) return;
    for (const [key, child] of Object.entries(value)) {
      const start = Array.isArray(value) ? JSON.stringify(child).charAt(0) : `${JSON.stringify(key)}:`;
      yield { path: pointer(...path, key), start, depth: path.length + 1 };
      yield* entries(child, [...path, key]);
    }
  }

  const property = fc.property(fc.jsonValue({ maxDepth: 4 }), (value) => {
    const text = JSON.stringify(value, undefined, 1);
    const { locate } = readJsonOption("--state", text, DEFAULT_LIMITS);
    let previousLine = 1;
    for (const { path, start, depth } of entries(value)) {
      const [{ line, column }] = locate([{ path, message: "" }]);
      expect(line).toBeGreaterThan(previousLine);
      expect(column).toBe(depth + 1);
      expect(text.split("\n")[line! - 1].slice(depth, depth + start.length)).toBe(start);
      previousLine = line!;
    }
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
