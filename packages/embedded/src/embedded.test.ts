import { execFileSync, spawn } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { redis, serverIdentities, sql, startOwner, stoppedAfterTest, tempFolder } from "../test/support.ts";
import { startEmbedded } from "./embedded.ts";
import { identify, livePid } from "./host/process-identity.js";

const alive = (identities) => identities.map(livePid).filter(Boolean);

async function save({ databaseUrl, redisUrl }) {
  await sql(databaseUrl, "create table kept as select 'row' as value");
  await redis(redisUrl, "set", "kept", "key");
}

async function saved({ databaseUrl, redisUrl }) {
  return [(await sql(databaseUrl, "select value from kept"))[0].value, await redis(redisUrl, "get", "kept")];
}

function watcherOf(serverPid) {
  const processes = execFileSync("ps", ["-A", "-o", "pid=", "-o", "pgid="], { encoding: "utf8" }).trim().split("\n");
  const [watcher] = processes
    .map((line) => line.trim().split(/\s+/).map(Number))
    .find(([pid, group]) => group === serverPid && pid !== serverPid)!;
  return watcher;
}

test("a second start finds the data at the same addresses, and stop leaves no process", async () => {
  const dataDir = join(tempFolder(), "a folder's $name");
  const first = await stoppedAfterTest(startEmbedded({ dataDir }));
  await save(first);
  const servers = serverIdentities(dataDir);
  const watchers = alive(servers).map((pid) => identify(watcherOf(pid)));
  await first.stop();
  expect(alive(servers)).toEqual([]);
  await expect.poll(() => alive(watchers)).toEqual([]);

  const second = await stoppedAfterTest(startEmbedded({ dataDir }));
  expect(second).toMatchObject({ databaseUrl: first.databaseUrl, redisUrl: first.redisUrl });
  expect(await saved(second)).toEqual(["row", "key"]);
});

test("a server that is switched off is not started", async () => {
  const dataDir = tempFolder();
  const { databaseUrl, redisUrl } = await stoppedAfterTest(startEmbedded({ dataDir, postgres: false }));
  expect(await redis(redisUrl, "ping")).toBe("PONG");
  expect(databaseUrl).toBeUndefined();
  expect(existsSync(join(dataDir, "postgres"))).toBe(false);
});

test("when one server cannot start, the other is stopped and the folder is free again", async () => {
  const dataDir = tempFolder();
  writeFileSync(join(dataDir, "postgres"), "in the way");
  await expect(startEmbedded({ dataDir })).rejects.toMatchObject({ code: "DataDirUnusable" });
  expect(livePid(readFileSync(join(dataDir, "valkey/process"), "utf8"))).toBeUndefined();
  await stoppedAfterTest(startEmbedded({ dataDir, postgres: false }));
});

test("a second owner is refused, and Ctrl-C lets the first drain before its servers stop", async () => {
  const dataDir = tempFolder();
  const owner = await startOwner(dataDir);
  await expect(startEmbedded({ dataDir })).rejects.toMatchObject({
    code: "DataDirInUse",
    message: expect.stringContaining(`pid ${owner.child.pid}`),
  });

  process.kill(-owner.child.pid, "SIGINT");

  expect(await owner.nextReport()).toBe("drained");
  expect(await owner.exited).toEqual([0, null]);
  expect(alive(serverIdentities(dataDir))).toEqual([]);
});

test.each([
  ["an uncaught error", (child) => child.stdin.write("throw")],
  ["kill -9", (child) => child.kill("SIGKILL")],
])("the servers follow an owner that ends by %s", async (_how, end) => {
  const dataDir = tempFolder();
  const owner = await startOwner(dataDir);
  expect(alive(serverIdentities(dataDir))).toHaveLength(2);
  end(owner.child);
  await expect.poll(() => alive(serverIdentities(dataDir))).toEqual([]);
});

test.each([
  ["the owner", () => []],
  ["the owner and the watchers, so that the servers survive", (servers) => servers.map(watcherOf)],
  ["everything", (servers) => [...servers.map(watcherOf), ...servers]],
])("a start recovers after kill -9 of %s", async (_whom, alsoKilled) => {
  const dataDir = tempFolder();
  const owner = await startOwner(dataDir);
  await save(owner);
  const servers = serverIdentities(dataDir);
  for (const pid of alsoKilled(alive(servers))) process.kill(pid, "SIGKILL");
  owner.child.kill("SIGKILL");
  await owner.exited;

  const next = await stoppedAfterTest(startEmbedded({ dataDir }));

  expect(await saved(next)).toEqual(["row", "key"]);
  expect(alive(servers)).toEqual([]);
});

test("a stranger that was given a dead server's pid is left alone and does not block the start", async () => {
  const dataDir = tempFolder();
  await (await startEmbedded({ dataDir })).stop();
  const stranger = spawn("cat");
  onTestFinished(() => void stranger.kill());
  const identity = identify(stranger.pid!)!;
  const earlier = `${stranger.pid}-startedEarlier`;
  for (const name of ["postgres", "valkey"]) writeFileSync(join(dataDir, name, "process"), earlier);
  writeFileSync(join(dataDir, ".drover-lock", `${earlier}.ticket`), "");
  writeFileSync(join(dataDir, "postgres/data/postmaster.pid"), `${stranger.pid}\n`);

  const { databaseUrl } = await stoppedAfterTest(startEmbedded({ dataDir }));

  expect(await sql(databaseUrl, "select 1 as up")).toEqual([{ up: 1 }]);
  expect(livePid(identity)).toBe(stranger.pid);
});
