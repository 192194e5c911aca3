import { mkdir, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { grantAccess } from "./postgres-account.ts";
import { readIfPresent, writePrivate } from "./private-file.ts";
import type { PostgresPrograms } from "./programs.ts";
import { ServerProcess } from "./server-process.ts";

export const POSTGRES_USER = "drover";

export function clusterDir(folder: string): string {
  return join(folder, "data");
}

/** The major that made the data, as initdb recorded it. Nothing before the first start. */
export function recordedMajor(folder: string): number | undefined {
  const version = readIfPresent(join(clusterDir(folder), "PG_VERSION"));
  return version === undefined ? undefined : Number.parseInt(version, 10);
}

/** Builds aside and renames, so that a cluster that was interrupted is never taken for a whole one. */
export async function createCluster(folder: string, { bin, major }: PostgresPrograms, password: string): Promise<void> {
  const draft = join(folder, "draft");
  const data = join(draft, "data");
  const passwordFile = join(draft, "password");
  await rm(draft, { recursive: true, force: true, maxRetries: 5 });
  await mkdir(data, { recursive: true, mode: 0o700 });
  writePrivate(passwordFile, password);

  const { reach, ...access } = grantAccess([data, passwordFile]);
  const initdb = new ServerProcess(folder, {
    ...access,
    program: join(bin, "initdb"),
    args: [
      `--pgdata=${reach(data)}`,
      `--username=${POSTGRES_USER}`,
      `--pwfile=${reach(passwordFile)}`,
      "--auth=scram-sha-256",
      "--encoding=UTF8",
      // Locales that do not depend on the machine's C library. The built-in one also knows the case of all letters.
      "--locale=C",
      ...(major >= 17 ? ["--locale-provider=builtin", "--builtin-locale=C.UTF-8"] : []),
    ],
  });
  if ((await initdb.ended).code !== 0) throw initdb.failure();
  await rename(data, clusterDir(folder));
  await rm(draft, { recursive: true });
}
