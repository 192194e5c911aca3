import { once } from "node:events";
import { readFileSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { redis, stoppedAfterTest, tempFolder } from "../test/support.ts";
import { livePid } from "./host/process-identity.js";
import { startValkey } from "./valkey.ts";

async function start() {
  const dataDir = tempFolder();
  const log = vi.fn();
  const valkey = await stoppedAfterTest(startValkey({ dataDir, log }));
  const file = (name) => join(dataDir, "valkey", name);
  return { dataDir, log, valkey, file, pid: () => livePid(readFileSync(file("process"), "utf8")) };
}

test("it needs its password, listens on loopback and never evicts", async () => {
  const { valkey, file } = await start();
  const setting = (name) => redis(valkey.url, "config", "get", name);
  expect(await setting("bind")).toEqual(["bind", "127.0.0.1"]);
  expect(await setting("appendfsync")).toEqual(["appendfsync", "everysec"]);
  expect(await setting("maxmemory-policy")).toEqual(["maxmemory-policy", "noeviction"]);
  await expect(redis(`redis://127.0.0.1:${valkey.port}`, "get", "key")).rejects.toThrow(/NOAUTH|closed/);
  expect(statSync(file("valkey.conf")).mode & 0o777).toBe(0o600);
});

test("a crash in the middle of a write loses that write alone", async () => {
  const { valkey, file } = await start();
  await redis(valkey.url, "set", "whole", "1");
  await redis(valkey.url, "set", "torn", "2");
  await valkey.halt();
  const aof = file("aof/appendonly.aof.1.incr.aof");
  truncateSync(aof, statSync(aof).size - 4);
  await valkey.resume();
  expect(await redis(valkey.url, "mget", "whole", "torn")).toEqual(["1", null]);
});

test.each(["1.incr.aof", "1.base.rdb", "manifest"])("with a corrupt %s it starts empty and says so", async (part) => {
  const { valkey, file, log } = await start();
  await redis(valkey.url, "set", "key", "1");
  await valkey.halt();
  writeFileSync(file(`aof/appendonly.aof.${part}`), "noise\r\n".repeat(100));
  await valkey.resume();
  expect(await redis(valkey.url, "dbsize")).toBe(0);
  expect(log).toHaveBeenCalledWith(expect.stringContaining("starts empty"));
});

test("a port that was taken meanwhile fails a resume, and a new start moves to another", async () => {
  const { valkey, dataDir } = await start();
  await redis(valkey.url, "set", "key", "1");
  await valkey.halt();
  const squatter = createServer().listen(valkey.port, "127.0.0.1");
  onTestFinished(() => void squatter.close());
  await once(squatter, "listening");
  await expect(valkey.resume()).rejects.toThrow(`port ${valkey.port}`);
  await valkey.stop();

  const moved = await stoppedAfterTest(startValkey({ dataDir }));
  expect(moved.port).not.toBe(valkey.port);
  expect(await redis(moved.url, "get", "key")).toBe("1");
});

test("a stop during a restart leaves nothing running, for good", async () => {
  const { valkey, pid } = await start();
  await Promise.all([valkey.restart({ crash: true }), valkey.stop()]);
  expect(pid()).toBeUndefined();
  await expect(valkey.resume()).rejects.toThrow("stopped for good");
});

test("a death that nobody asked for is reported", async () => {
  const { log, pid } = await start();
  process.kill(pid()!, "SIGKILL");
  await expect.poll(() => log.mock.lastCall?.[0]).toContain("Valkey ended unexpectedly (SIGKILL)");
});

test("with nothing installed and no installer, the error gives the command to run", async () => {
  vi.stubEnv("PATH", "");
  vi.stubEnv("DROVER_TOOLS_DIR", tempFolder());
  await expect(startValkey({ dataDir: tempFolder() })).rejects.toMatchObject({
    code: "ProgramMissing",
    message: expect.stringMatching(/(apt|brew) install/),
  });
});
