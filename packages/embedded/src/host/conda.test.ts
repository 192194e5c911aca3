import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { tempFolder } from "../../test/support.ts";
import { condaPrograms } from "./conda.js";

/** Stands in for the download only. It notes each call, and fails halfway while a file named `offline` exists. */
function scriptedInstaller() {
  const folder = tempFolder();
  const script = `#!/bin/sh
    cd '${folder}'; echo "$@" >> calls; mkdir -p "$5/bin"
    if [ -e offline ]; then touch "$5/bin/half"; echo "no network" >&2; exit 1; fi
    touch "$5/bin/tool"`;
  writeFileSync(join(folder, "micromamba"), script, { mode: 0o755 });
  vi.stubEnv("PATH", `${folder}:/usr/bin:/bin`);
  vi.stubEnv("DROVER_TOOLS_DIR", join(folder, "tools"));
  return {
    offline: join(folder, "offline"),
    calls: () => readFileSync(join(folder, "calls"), "utf8").trim().split("\n"),
  };
}

test("starts at the same time share one install, from conda-forge alone", async () => {
  const { calls } = scriptedInstaller();
  const bins = await Promise.all([1, 2, 3].map(() => condaPrograms(["tool=1"], () => {})));
  expect(bins.map((bin) => readdirSync(bin!))).toEqual([["tool"], ["tool"], ["tool"]]);
  expect(calls()).toEqual([expect.stringContaining("--override-channels --channel conda-forge tool=1")]);
});

test("a half-finished install is reported, never used, and replaced by the next", async () => {
  const { offline } = scriptedInstaller();
  const log = vi.fn();
  writeFileSync(offline, "");
  expect(await condaPrograms(["tool=1"], log)).toBeUndefined();
  expect(log).toHaveBeenLastCalledWith(expect.stringContaining("no network"));

  rmSync(offline);
  expect(readdirSync((await condaPrograms(["tool=1"], log))!)).toEqual(["tool"]);
});
