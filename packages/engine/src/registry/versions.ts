import { DroverError } from "@drover/spec";
import type { Catalogue } from "@drover/store";
import semver from "semver";

const VERSIONS_NAMED = 10;

/** The library also takes `v1.0.0` and spaces around, which would give one version two spellings. */
export function isExactVersion(text: string): boolean {
  return /^\d\S*$/.test(text) && semver.valid(text) !== null;
}

export function checkExactVersion(version: string): void {
  if (isExactVersion(version)) return;
  throw new DroverError("InvalidRequest", `"${version}" is not an exact semantic version, such as 1.2.0.`);
}

/** An alias first, then an exact version, then the highest in a range. Commas join comparators, as in Cargo. */
export function pickVersion(name: string, wanted: string, { versions, aliases }: Catalogue): string {
  const exact = aliases.get(wanted) ?? versions.find((version) => version === wanted);
  const picked = exact ?? semver.maxSatisfying(versions, wanted.replaceAll(",", " "));
  if (picked !== null) return picked;

  const newest = semver.rsort([...versions]).slice(0, VERSIONS_NAMED);
  const message =
    newest.length === 0
      ? `No workflow named "${name}" is published.`
      : `No alias or version of "${name}" matches "${wanted}". Its newest versions are ${newest.join(", ")}.`;
  throw new DroverError("WorkflowNotFound", message);
}
