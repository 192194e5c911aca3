import { spawnSync } from "node:child_process";
import { chownSync, statSync } from "node:fs";
import { EmbeddedError } from "./errors.ts";
import type { Invocation } from "./server-process.ts";

const NOBODY = { uid: 65_534, gid: 65_534 };

/** How Postgres's programs are to be run so that they can use `paths`, and the names by which they reach them. */
export type Access = Pick<Invocation, "account" | "opened" | "cwd"> & { readonly reach: (path: string) => string };

/**
 * Postgres refuses to run as root, so root hands the files to an unprivileged account. That account may not be able to
 * walk to them, as below /root or in a folder from `mktemp -d`. Rather than loosen anyone's folders, root opens the
 * paths and Postgres goes through the inherited descriptors, for which Linux does not check the folders above.
 */
export function grantAccess(paths: readonly [string, ...string[]]): Access {
  if (process.getuid?.() !== 0) return { cwd: "/", reach: (path) => path };
  if (process.platform !== "linux") {
    throw new EmbeddedError("ServerFailed", "Postgres does not run as root. Start Drover as an ordinary user.");
  }
  const owner = statSync(paths[0]);
  const account = owner.uid === 0 ? unprivilegedAccount() : { uid: owner.uid, gid: owner.gid };
  for (const path of paths) chownSync(path, account.uid, account.gid);
  return { cwd: "/", account, opened: paths, reach: (path) => `/proc/self/fd/${3 + paths.indexOf(path)}` };
}

/** Prefers the system's `postgres` account, since any daemon may be running as `nobody`. */
function unprivilegedAccount(): { uid: number; gid: number } {
  const id = (flag: string) =>
    Number.parseInt(spawnSync("/usr/bin/id", [flag, "postgres"], { encoding: "utf8" }).stdout, 10);
  const uid = id("-u");
  return uid > 0 ? { uid, gid: id("-g") } : NOBODY;
}
