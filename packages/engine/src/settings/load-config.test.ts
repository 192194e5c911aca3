import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { beforeEach, expect, test, vi } from "vitest";
import { loadConfig } from "./load-config.ts";

let folder;
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), "drover-config-"));
  const cwd = vi.spyOn(process, "cwd").mockReturnValue(folder);
  return () => {
    cwd.mockRestore();
    rmSync(folder, { recursive: true });
  };
});

function load(source) {
  writeFileSync(join(folder, "drover.config.mjs"), source);
  return loadConfig(undefined);
}

test("with no module there are no tools, not even inherited ones", async () => {
  const config = await loadConfig(undefined);

  expect(config).toEqual({ providers: {}, tools: {}, grants: [] });
  expect(config.tools.constructor).toBeUndefined();
});

test("a tool is an object or a bare function", async () => {
  const config = await load(`export default {
    defaultModel: "local/small",
    providers: { local: { baseUrl: "http://127.0.0.1:8000/v1" } },
    tools: { echo: (args) => args, refund: { permissions: ["payments"], handler: () => "refunded" } },
    grants: ["payments"],
    prompts: { greet: "Hello" },
    mcpServers: {},
    egress: { allow: ["127.0.0.1:9000"] },
  };`);

  expect(config).toMatchObject({
    defaultModel: "local/small",
    tools: { echo: { permissions: [] }, refund: { permissions: ["payments"] } },
    grants: ["payments"],
  });
  expect(config.tools.echo.handler(7, {} as any)).toBe(7);
});

test("every mistake is named by its place", async () => {
  const loading = load(`export default {
    providers: { local: {} },
    tools: { refund: { permission: ["payments"], handler() {} }, empty: {} },
    mcpServers: { files: {} },
    grant: [],
  };`);

  await expect(loading).rejects.toMatchObject({
    code: "InvalidSettings",
    details: [
      { path: "providers.local.baseUrl" },
      { path: "tools.refund", message: expect.stringContaining('unknown key "permission"') },
      { path: "tools.empty.handler" },
      { path: "mcpServers", message: expect.stringContaining("not supported") },
      { path: "default export", message: expect.stringContaining('unknown key "grant"') },
    ],
  });
});

test("a module with no default export is told how to write one", async () => {
  await expect(load("export const tools = {};")).rejects.toMatchObject({
    details: [{ message: expect.stringContaining("export default") }],
  });
});

test("a module that throws is reported with its cause", async () => {
  await expect(load('throw new Error("no vault");')).rejects.toThrow(/drover\.config\.mjs.*no vault/);
});

test("a named module must exist", async () => {
  await expect(loadConfig("missing.mjs")).rejects.toThrow(/DROVER_CONFIG names .*missing\.mjs/);
});

test("two default modules are refused rather than chosen between", async () => {
  writeFileSync(join(folder, "drover.config.ts"), "export default {};");

  await expect(load("export default {};")).rejects.toThrow("Remove one");
});
