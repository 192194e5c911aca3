import { mkdir, stat } from "node:fs/promises";
import { join } from "node:path";
import envPaths from "env-paths";
import { EmbeddedError } from "./errors.ts";
import { tryLock } from "./host/lock.js";

export function defaultDataDir(): string {
  return process.getuid?.() === 0 ? "/var/lib/drover" : envPaths("drover", { suffix: "" }).data;
}

/** Creates the folder if need be and makes this process its one owner, until it dies or calls the result. */
export async function claimFolder(folder: string): Promise<() => void> {
  const lock = await lockFolder(folder).catch((cause: unknown) => {
    const reason = cause instanceof Error ? cause.message : String(cause);
    const fix = "Set DROVER_DATA_DIR to a folder of your own.";
    throw new EmbeddedError("DataDirUnusable", `Cannot keep data in ${folder}: ${reason}. ${fix}`, { cause });
  });
  if (lock.kind === "acquired") return lock.release;
  throw new EmbeddedError(
    "DataDirInUse",
    `${folder} is in use by another Drover (pid ${lock.pid}). Stop it, or set DROVER_DATA_DIR to another folder.`,
  );
}

async function lockFolder(folder: string) {
  const lockDir = join(folder, ".drover-lock");
  await mkdir(lockDir, { recursive: true, mode: 0o700 });
  // Root could carry on here, but would leave files that lock the folder's user out.
  const { uid } = await stat(lockDir);
  if (uid !== process.getuid?.()) throw new Error(`its data belongs to another user (uid ${uid})`);
  return tryLock(lockDir);
}
