import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { build } from "esbuild";
import { withLock } from "../packages/embedded/src/host/lock.js";
import { readJson } from "./read-json.js";

const DIST = "dist";
const ENTRY = "main.js";

/** @type {{ dependencies: Record<string, string> }} */
const { dependencies } = readJson("package.json");

// Chunks and Lua scripts all lie flat in one folder, so `new URL("./x.lua", import.meta.url)` holds in any chunk.
const { outputFiles } = await build({
  entryPoints: ["apps/cli/src/main.ts"],
  outdir: DIST,
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  // `packages: "external"` would leave out the workspaces too.
  external: Object.keys(dependencies),
  logLevel: "warning",
  write: false,
}).catch(() => process.exit(1));

const files = new Map(outputFiles.map((file) => [basename(file.path), file.contents]));
for (const path of readdirSync("packages", { recursive: true, encoding: "utf8" })) {
  if (!path.endsWith(".lua") || path.includes("node_modules")) continue;
  if (files.has(basename(path))) {
    console.error(`packages/${path} has the same name as another Lua script. Rename one: ${DIST}/ is flat.`);
    process.exit(1);
  }
  files.set(basename(path), readFileSync(join("packages", path)));
}

// A running Drover loads chunks on demand, and `npm test` may build beside it. So the folder is never emptied, a file
// appears whole, and the entry comes after the chunks that it names.
await withLock(".drover/build-lock", async () => {
  mkdirSync(DIST, { recursive: true });
  for (const [name, contents] of [...files].toSorted(([a], [b]) => Number(a === ENTRY) - Number(b === ENTRY))) {
    const path = join(DIST, name);
    if (existsSync(path) && readFileSync(path).equals(contents)) continue;
    writeFileSync(`${path}.new`, contents);
    renameSync(`${path}.new`, path);
  }
  for (const name of readdirSync(DIST)) if (!files.has(name)) rmSync(join(DIST, name), { recursive: true });
});
