import { existsSync } from "node:fs";
import { withLock } from "../../packages/embedded/src/host/lock.js";
import { readJson } from "../read-json.js";
import { runOrExit } from "./run.js";

/** @typedef {{ packages: Record<string, { version?: string, integrity?: string, optional?: boolean }> }} Lockfile */

/** npm's own record of what it installed, which it writes last. */
const INSTALLED = "node_modules/.package-lock.json";

export async function installDependencies() {
  if (matchesLockfile()) return;
  await withLock(".drover/install-lock", async () => {
    if (matchesLockfile()) return;
    console.error("Installing dependencies");
    // Under NODE_ENV=production npm would leave out the bundler and the test runner.
    const include = ["--include=dev", "--include=optional"];
    await runOrExit(["npm", "ci", ...include, "--no-audit", "--no-fund", "--loglevel=error"], { stdout: 2 });
  });
}

function matchesLockfile() {
  if (!existsSync(INSTALLED)) return false;
  /** @type {(path: string) => Lockfile} */
  const readLockfile = readJson;
  const installed = readLockfile(INSTALLED).packages;
  return Object.entries(readLockfile("package-lock.json").packages).every(([path, wanted]) => {
    const found = installed[path];
    if (!found) return path === "" || wanted.optional === true;
    return found.version === wanted.version && found.integrity === wanted.integrity;
  });
}
