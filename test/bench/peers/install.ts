import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { condaPrograms } from "../../../packages/embedded/src/host/conda.js";
import { findInstalled } from "../../../packages/embedded/src/host/search-path.js";
import { spawnTethered } from "../../../packages/embedded/src/host/tether.js";
import manifest from "./package.json" with { type: "json" };

export const PEER_MODULES = join(import.meta.dirname, "node_modules");

/** The pins are exact, so these are also the versions that are installed. */
export const PINS = manifest.dependencies;

export async function installPeerPackages(): Promise<void> {
  const marker = join(PEER_MODULES, ".installed");
  const pins = JSON.stringify(PINS);
  if (existsSync(marker) && readFileSync(marker, "utf8") === pins) return;

  console.error(`Installing the peers' packages in ${PEER_MODULES}`);
  // No install script is needed, and one of them reports analytics.
  const flags = ["--ignore-scripts", "--include=optional", "--no-package-lock", "--no-audit", "--no-fund"];
  const { ended } = spawnTethered("npm", ["install", "--prefix", import.meta.dirname, "--loglevel=error", ...flags], {
    stdio: ["ignore", 2, 2],
    orphanSignal: "KILL",
  });
  if ((await ended).code !== 0) throw new Error("npm could not install the peers' packages. Its reason is above.");
  writeFileSync(marker, pins);
}

export async function findTemporal(): Promise<string | undefined> {
  const bin = await condaPrograms(["temporalio-cli=1.7.0"], console.error);
  return bin === undefined ? findInstalled("temporal")[0] : join(bin, "temporal");
}
