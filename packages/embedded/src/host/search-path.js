import { existsSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";

/**
 * Every copy of a program on PATH and then in `otherFolders`.
 *
 * @param {string} name
 * @param {readonly string[]} [otherFolders]
 */
export function findInstalled(name, otherFolders = []) {
  return [...(process.env.PATH ?? "").split(delimiter), ...otherFolders]
    .filter((folder) => isAbsolute(folder))
    .map((folder) => join(folder, name))
    .filter((path) => existsSync(path));
}
