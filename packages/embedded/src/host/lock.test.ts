import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { tempFolder } from "../../test/support.ts";

test("processes that contend for the lock never overlap, though each dies holding it", async () => {
  const folder = tempFolder();
  const counter = join(folder, "counter");
  writeFileSync(counter, "0");
  const increment = `
    import { readFile, writeFile } from "node:fs/promises";
    import { setTimeout as sleep } from "node:timers/promises";
    import { withLock } from ${JSON.stringify(join(import.meta.dirname, "lock.js"))};
    await withLock("lock", async () => {
      const seen = Number(await readFile("counter", "utf8"));
      await sleep(50);
      await writeFile("counter", String(seen + 1));
      process.exit();
    });`;

  const run = () => promisify(execFile)(process.execPath, ["--input-type=module", "-e", increment], { cwd: folder });
  await Promise.all(Array.from({ length: 8 }, run));

  expect(readFileSync(counter, "utf8")).toBe("8");
});
