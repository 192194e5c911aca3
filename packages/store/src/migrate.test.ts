import { migrations } from "@drover/migrations";
import { sql } from "kysely";
import { expect, onTestFinished, test } from "vitest";
import { createDatabase } from "../../../test/support/servers.ts";
import { connectPostgres, migrateUp, pendingMigrations, readLanes } from "./index.ts";

async function emptyDatabase() {
  const { url, drop } = await createDatabase();
  const db = connectPostgres(url, { poolSize: 1 });
  onTestFinished(() => db.destroy().then(drop));
  return { url, db };
}

test("processes that migrate at once all succeed, and each migration is applied by one of them", async () => {
  const { url, db } = await emptyDatabase();
  expect(await pendingMigrations(db)).toEqual(Object.keys(migrations));
  await expect(readLanes(db)).rejects.toThrow("run `drover migrate up`");

  const applied = await Promise.all(Array.from({ length: 5 }, () => migrateUp(url)));
  expect(applied.flat().toSorted()).toEqual(Object.keys(migrations));
  expect(await pendingMigrations(db)).toEqual([]);
  expect(await migrateUp(url)).toEqual([]);
});

test("a migration that fails takes the ones before it back", async () => {
  const { url, db } = await emptyDatabase();
  await sql`create table lane_tallies ()`.execute(db);
  await expect(migrateUp(url)).rejects.toThrow("already exists");
  expect(await pendingMigrations(db)).toEqual(Object.keys(migrations));
  await sql`drop table lane_tallies`.execute(db);
  expect(await migrateUp(url)).toEqual(Object.keys(migrations));
});

// Postgres 18 also lists each `not null` as a constraint, so those are taken from the columns.
const SCHEMA = sql<{ definition: string }>`
  with tables as (
    select oid, relname, reloptions from pg_class
    where relnamespace = 'public'::regnamespace and relkind = 'r' and relname not like 'drover_migrations%'
  ),
  members as (
    select attrelid as owner, attnum as place, concat_ws(' ',
      attname, format_type(atttypid, atttypmod),
      (select 'collate ' || quote_ident(collname) from pg_collation where oid = attcollation and collname <> 'default'),
      case when attnotnull then 'not null' end,
      (select 'default ' || pg_get_expr(adbin, adrelid) from pg_attrdef where (adrelid, adnum) = (attrelid, attnum))
    ) collate "C" as line
    from pg_attribute where attnum > 0 and not attisdropped
    union all
    select conrelid, null, pg_get_constraintdef(oid) from pg_constraint where contype <> 'n'
  )
  select definition from (
    select 1 as part, relname::text as name, format(
      E'CREATE TABLE %s (\n  %s\n)%s',
      relname,
      (select string_agg(line, E',\n  ' order by place, line) from members where owner = tables.oid),
      ' WITH (' || array_to_string(reloptions, ', ') || ')'
    ) as definition
    from tables
    union all
    select 1, relname || ' ' || indexrelid::regclass, pg_get_indexdef(indexrelid)
    from pg_index join tables on indrelid = tables.oid
    where not exists (select from pg_constraint where conindid = indexrelid)
    union all
    select 2, proname, rtrim(pg_get_functiondef(oid), E'\n') from pg_proc where pronamespace = 'public'::regnamespace
    union all
    select 3, relname || ' ' || tgname, pg_get_triggerdef(pg_trigger.oid)
    from pg_trigger join tables on tgrelid = tables.oid where not tgisinternal
  ) as objects
  order by part, name collate "C"
`;

test("the migrations give the schema that is on file", async () => {
  const { url, db } = await emptyDatabase();
  await migrateUp(url);
  const { rows } = await SCHEMA.execute(db);
  const header =
    "-- What the migrations add up to. After adding one, update this with `npm test -- migrate --update`.\n";
  const dump = [header, ...rows.map(({ definition }) => `${definition};\n`)].join("\n");
  await expect(dump).toMatchFileSnapshot("../../../migrations/schema.sql");
});
