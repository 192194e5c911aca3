// Holds each workspace's manifest to the layers, and has the linter hold its source to that manifest.
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { layeringProblems, restrictedImports } from "./import-rules.js";
import { readJson } from "./read-json.js";

/**
 * @type {(path: string) => {
 *   name: string, workspaces?: string[], exports?: string | Record<string, string>, dependencies?: Record<string, string>
 * }}
 */
const readManifest = readJson;

const root = readManifest("package.json");
const workspaces = (root.workspaces ?? [])
  .flatMap((glob) => (glob.endsWith("/*") ? readdirSync(dirname(glob)).map((name) => join(dirname(glob), name)) : glob))
  .filter((folder) => existsSync(join(folder, "package.json")))
  .map((folder) => {
    const { name, exports, dependencies = {} } = readManifest(join(folder, "package.json"));
    const entryPoints = typeof exports === "object" ? Object.keys(exports).map((path) => join(name, path)) : [name];
    return { name, folder, entryPoints, dependencies: Object.keys(dependencies) };
  });

const problems = workspaces.flatMap(layeringProblems);
for (const problem of problems) console.error(problem);

const libraries = Object.keys(root.dependencies ?? {});
const overrides = workspaces.map((workspace) => ({
  files: [`${workspace.folder}/**`],
  excludeFiles: ["**/*.test.ts", "**/test/**"],
  rules: { "no-restricted-imports": ["error", { patterns: restrictedImports(workspace, workspaces, libraries) }] },
}));

// The linter reads a configuration's globs relative to its file, so the file has to be in the root.
const config = `.oxlintrc.${process.pid}.json`;
writeFileSync(config, JSON.stringify({ categories: { correctness: "off" }, overrides }));
const oxlint = join(import.meta.dirname, "../node_modules/.bin/oxlint");
const { status } = spawnSync(oxlint, ["--config", config, ...workspaces.map(({ folder }) => folder)], {
  stdio: "inherit",
});
rmSync(config);

process.exitCode = problems.length === 0 && status === 0 ? 0 : 1;
