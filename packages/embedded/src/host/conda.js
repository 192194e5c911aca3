import { chmodSync, existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import envPaths from "env-paths";
import { withLock } from "./lock.js";
import { findInstalled } from "./search-path.js";
import { spawnTethered } from "./tether.js";

const INSTALLERS = ["micromamba", "mamba", "conda"];

/**
 * Installs conda-forge packages, once, in a private prefix that all of a user's checkouts share.
 *
 * @param {readonly string[]} packages Such as `nodejs=24`.
 * @param {(message: string) => void} log
 * @returns {Promise<string | undefined>} The prefix's `bin`. Nothing if there is no installer or it failed.
 */
export async function condaPrograms(packages, log) {
  const tools = toolsDir();
  const prefix = join(tools, packages.join("_").replaceAll("=", "-"));
  // A prefix holds its own path and so cannot be built aside and renamed. This file, written last, marks it whole.
  const marker = join(prefix, ".complete");
  if (existsSync(marker)) return join(prefix, "bin");

  const [installer] = INSTALLERS.flatMap((name) => findInstalled(name));
  if (installer === undefined) return undefined;
  try {
    // Root's Postgres runs as another user, who must be able to read these programs whatever root's umask is.
    if (mkdirSync(tools, { recursive: true })) chmodSync(tools, 0o755);
    await withLock(join(tools, ".drover-lock"), async () => {
      if (existsSync(marker)) return;
      log(`Installing ${packages.join(" and ")} from conda-forge in ${prefix}`);
      rmSync(prefix, { recursive: true, force: true });
      await createPrefix(installer, prefix, packages);
      writeFileSync(marker, "");
    });
    return join(prefix, "bin");
  } catch (error) {
    log(`Could not install ${packages.join(" and ")}: ${error instanceof Error ? error.message : String(error)}`);
    return undefined;
  }
}

function toolsDir() {
  if (process.env.DROVER_TOOLS_DIR) return resolve(process.env.DROVER_TOOLS_DIR);
  return process.getuid?.() === 0 ? "/var/cache/drover" : envPaths("drover", { suffix: "" }).cache;
}

/**
 * @param {string} installer
 * @param {string} prefix
 * @param {readonly string[]} packages
 */
async function createPrefix(installer, prefix, packages) {
  const create = ["create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"];
  const { child, ended } = spawnTethered(
    "/bin/sh",
    ["-c", 'umask 022; exec "$@"', "sh", installer, ...create, ...packages],
    { stdio: ["ignore", "ignore", "pipe"], orphanSignal: "KILL" },
  );
  const [{ code }, complaints] = await Promise.all([ended, child.stderr ? text(child.stderr) : ""]);
  if (code !== 0) throw new Error(`${installer} failed.\n${complaints.trim()}`);
}
