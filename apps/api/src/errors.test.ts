import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ERROR_CODES } from "@drover/spec";
import { expect, test } from "vitest";
import { STATUSES } from "./errors.ts";

test("docs/errors.md lists every code with its status (`vitest -u` rewrites it)", async () => {
  const page = join(import.meta.dirname, "../../../docs/errors.md");
  const rows = Object.entries(ERROR_CODES).map(
    ([code, meaning]) => `| \`${code}\` | ${STATUSES[code] ?? ""} | ${meaning} |\n`,
  );
  const table = `| Code | HTTP | Meaning |\n| --- | --- | --- |\n${rows.join("")}`;

  const current = readFileSync(page, "utf8").replace(/^\| Code .*\n(\|.*\n)*/m, () => table);

  await expect(current).toMatchFileSnapshot(page);
});
