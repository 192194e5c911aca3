import { spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { tempFolder } from "../packages/embedded/test/support.ts";

const manifest = (name, ...below) =>
  JSON.stringify({ name: `@drover/${name}`, dependencies: Object.fromEntries(below.map((each) => [each, "*"])) });

const REPOSITORY = {
  "package.json": JSON.stringify({ workspaces: ["packages/*"], dependencies: { kysely: "*", pg: "*", zod: "*" } }),
  "packages/spec/package.json": JSON.stringify({
    name: "@drover/spec",
    exports: { ".": "./a.ts", "./limits": "./b.ts" },
  }),
  "packages/core/src/limits.ts": 'import "@drover/spec/limits";',
  "packages/core/package.json": manifest("core", "@drover/spec"),
  "packages/store/package.json": manifest("store", "@drover/core"),
  "packages/core/src/plan/ids.ts":
    'import "@drover/spec"; import "node:crypto"; import "../usage.ts"; import "./a.ts";',
  "packages/core/src/ids.test.ts": 'import "node:fs"; import "../../spec/src/json.ts";',
  "packages/store/src/a/b/runs.ts": 'import "kysely/migration"; import "node:fs/promises"; import "../../x/db.ts";',
};

function check(changes) {
  const cwd = tempFolder();
  for (const [path, content] of Object.entries<string>({ ...REPOSITORY, ...changes })) {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), content);
  }
  const script = join(import.meta.dirname, "check-imports.js");
  const { status, stdout, stderr } = spawnSync(process.execPath, [script], { cwd, encoding: "utf8" });
  return { status, output: stdout + stderr };
}

test("imports that follow the layers pass", () => {
  expect(check({})).toMatchObject({ status: 0 });
});

test.each([
  ["core", 'import "@drover/store";', "only the entry points"],
  ["core", 'import type { Db } from "@drover/store";', "only the entry points"],
  ["core", 'export * from "@drover/store";', "only the entry points"],
  ["core", 'await import("@drover/store");', "only the entry points"],
  ["store", 'import "@drover/spec";', "only the entry points"],
  ["store", 'import "@drover/core/src/usage.ts";', "only the entry points"],
  ["store", 'import "../../core/src/usage.ts";', "not by a path"],
  ["store", 'import "../../../migrations/index.ts";', "not by a path"],
  ["store", 'import "vitest";', "root package.json"],
  ["core", 'import "pg";', "is pure"],
  ["core", 'import "node:fs/promises";', "is pure"],
  ["core", 'import "fs";', "is pure"],
  ["spec", 'import "node:crypto";', "is pure"],
])("%s may not say %s", (name, source, reason) => {
  const outcome = check({ [`packages/${name}/src/broken.ts`]: source });
  expect(outcome).toEqual({ status: 1, output: expect.stringContaining(reason) });
});

test.each([
  ["core", manifest("core", "@drover/spec", "@drover/store"), "may not depend on @drover/store"],
  ["store", manifest("store", "pg"), "list pg in the root"],
  ["novel", manifest("novel"), "has no layer"],
])("the manifest of %s may not be %s", (name, content, reason) => {
  const outcome = check({ [`packages/${name}/package.json`]: content });
  expect(outcome).toEqual({ status: 1, output: expect.stringContaining(reason) });
});
