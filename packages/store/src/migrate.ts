import { migrations } from "@drover/migrations";
import { sql } from "kysely";
import { Migrator } from "kysely/migration";
import { connectPostgres } from "./connect.ts";
import type { Db } from "./tables.ts";

const TABLE = "drover_migrations";

/** Applies what is missing, all or nothing, and names it. Concurrent calls take turns. */
export async function migrateUp(databaseUrl: string): Promise<string[]> {
  const db = connectPostgres(databaseUrl, { poolSize: 1 });
  try {
    const migrator = new Migrator({
      db,
      provider: { getMigrations: () => Promise.resolve(migrations) },
      migrationTableName: TABLE,
      migrationLockTableName: `${TABLE}_lock`,
    });
    const { error, results = [] } = await migrator.migrateToLatest();
    if (error) throw error instanceof Error ? error : new Error("The migration failed", { cause: error });
    return results.map(({ migrationName }) => migrationName);
  } finally {
    await db.destroy();
  }
}

export async function pendingMigrations(db: Db): Promise<string[]> {
  const { rows: tables } = await sql`select where to_regclass(${TABLE}) is not null`.execute(db);
  const applied =
    tables.length === 0 ? [] : (await sql<{ name: string }>`select name from ${sql.table(TABLE)}`.execute(db)).rows;
  return Object.keys(migrations).filter((name) => !applied.some((row) => row.name === name));
}
