import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";

/** Readable by this user alone, and whole or absent after a crash. The caller must own the folder's lock. */
export function writePrivate(path: string, content: string): void {
  writeFileSync(`${path}.new`, content, { mode: 0o600, flush: true });
  renameSync(`${path}.new`, path);
}

export function readIfPresent(path: string): string | undefined {
  return existsSync(path) ? readFileSync(path, "utf8").trim() : undefined;
}
