import { readFileSync } from "node:fs";

/**
 * For the repository's own manifests, whose shape is known and not checked.
 *
 * @template T
 * @param {string} path
 * @returns {T}
 */
export function readJson(path) {
  // oxlint-disable-next-line typescript/no-unsafe-return
  return JSON.parse(readFileSync(path, "utf8"));
}
