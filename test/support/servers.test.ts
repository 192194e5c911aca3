import { Client } from "pg";
import { expect, test } from "vitest";
import { createDatabase } from "./servers.ts";

async function query(url, text) {
  const client = new Client(url);
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

test("each database starts empty and is gone once dropped", async () => {
  const first = await createDatabase();
  await query(first.url, "create table notes (text text)");
  const second = await createDatabase();

  expect(await query(second.url, "select to_regclass('notes') as found")).toEqual([{ found: null }]);

  await Promise.all([first.drop(), second.drop()]);
  await expect(query(first.url, "select 1")).rejects.toThrow("does not exist");
});
