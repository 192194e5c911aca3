import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { sql, stoppedAfterTest, tempFolder } from "../test/support.ts";
import { startPostgres } from "./postgres.ts";

test("it is durable, private, and keeps users' text out of its log", async () => {
  const dataDir = tempFolder();
  const { url } = await stoppedAfterTest(startPostgres({ dataDir }));

  const settings = await sql(url, "select name, setting from pg_settings");
  expect(Object.fromEntries(settings.map(({ name, setting }) => [name, setting]))).toMatchObject({
    listen_addresses: "127.0.0.1",
    unix_socket_directories: "",
    fsync: "on",
    synchronous_commit: "on",
    server_encoding: "UTF8",
  });
  expect(await sql(url, "select distinct auth_method from pg_hba_file_rules")).toEqual([
    { auth_method: "scram-sha-256" },
  ]);
  await expect(sql(url.replace(new URL(url).password, "guess"), "select 1")).rejects.toThrow("authentication failed");
  expect(statSync(join(dataDir, "postgres/password")).mode & 0o777).toBe(0o600);
  expect(statSync(dataDir).mode & 0o777).toBe(0o700);

  await sql(url, "create table notes (text text primary key)");
  await expect(sql(url, "insert into notes values ('a secret'), ('a secret')")).rejects.toThrow("duplicate key");
  expect(readFileSync(join(dataDir, "postgres/server.log"), "utf8")).not.toContain("a secret");
});

test("commits outlast a restart, a crash and an outage", async () => {
  const dataDir = tempFolder();
  const postgres = await stoppedAfterTest(startPostgres({ dataDir }));
  const recovered = () => readFileSync(join(dataDir, "postgres/server.log"), "utf8").includes("automatic recovery");

  await sql(postgres.url, "create table kept as select 1 as n");
  await postgres.restart();
  expect(recovered()).toBe(false);

  await sql(postgres.url, "insert into kept values (2)");
  await postgres.restart({ crash: true });
  expect(recovered()).toBe(true);

  await postgres.halt();
  await expect(sql(postgres.url, "select 1")).rejects.toThrow("ECONNREFUSED");
  await postgres.resume();
  expect(await sql(postgres.url, "select n from kept order by n")).toEqual([{ n: 1 }, { n: 2 }]);
});

test("a first start that was interrupted is begun again", async () => {
  const dataDir = tempFolder();
  mkdirSync(join(dataDir, "postgres/draft/data"), { recursive: true });
  writeFileSync(join(dataDir, "postgres/draft/data/PG_VERSION"), "18");
  const { url } = await stoppedAfterTest(startPostgres({ dataDir }));
  expect(await sql(url, "select 1 as up")).toEqual([{ up: 1 }]);
});

test("a cluster that Drover did not make is left untouched", async () => {
  const dataDir = tempFolder();
  mkdirSync(join(dataDir, "postgres/data"), { recursive: true });
  for (const name of ["PG_VERSION", "postmaster.pid"]) writeFileSync(join(dataDir, "postgres/data", name), "18");
  await expect(startPostgres({ dataDir })).rejects.toMatchObject({ code: "DataDirUnusable" });
  expect(existsSync(join(dataDir, "postgres/data/postmaster.pid"))).toBe(true);
});

test("data of a major that is not installed names that major and how to get it", async () => {
  const dataDir = tempFolder();
  mkdirSync(join(dataDir, "postgres/data"), { recursive: true });
  writeFileSync(join(dataDir, "postgres/data/PG_VERSION"), "99\n");
  writeFileSync(join(dataDir, "postgres/password"), "kept");
  vi.stubEnv("PATH", "");
  await expect(startPostgres({ dataDir })).rejects.toMatchObject({
    code: "ProgramMissing",
    message: expect.stringMatching(/written by Postgres 99.*install postgresql.99/),
  });
});
