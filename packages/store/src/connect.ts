import { DroverError } from "@drover/spec";
import { Kysely, PostgresDialect, type PostgresPoolClient } from "kysely";
import { DatabaseError, Pool, type PoolClient } from "pg";
import type { Db, Tables } from "./tables.ts";

/**
 * The SQLSTATEs that blame the server or the moment, not the statement: connections, a standby, credentials, a missing
 * database, deadlocks, resources, shutdown, I/O and a schema that is not migrated.
 */
const UNAVAILABLE = /^(08|25006|28|3D|40|53|55P03|57|58|42P01)/;

export interface ConnectOptions {
  poolSize: number;
  /** How long a statement may go unanswered before its connection counts as dead. Unlimited if left out. */
  queryTimeoutMs?: number;
}

/** Connects lazily. A statement that may succeed if sent again throws `Unavailable`; any other error is a refusal. */
export function connectPostgres(url: string, { poolSize, queryTimeoutMs }: ConnectOptions): Db {
  const pool = new Pool({
    connectionString: url,
    application_name: "drover",
    max: poolSize,
    idleTimeoutMillis: 60_000,
    connectionTimeoutMillis: 10_000,
    query_timeout: queryTimeoutMs,
    keepAlive: true,
  });
  // A broken connection also fails the statement on it, or leaves the pool if it is idle.
  pool.on("error", ignore).on("connect", (client) => client.on("error", ignore));

  const connect = async () => watched(await pool.connect().catch(throwUnavailable));
  return new Kysely<Tables>({
    dialect: new PostgresDialect({ pool: { connect, end: () => pool.end(), options: {} } }),
  });
}

export function isUnavailable(error: unknown): error is DroverError {
  return error instanceof DroverError && error.code === "Unavailable";
}

function watched(client: PoolClient): PostgresPoolClient {
  let suspect = false;
  async function query(text: string, values: unknown[]) {
    // After a timeout the old statement may still be on the wire, and a rollback would queue behind it.
    if (suspect) throwUnavailable(new Error("The connection was lost"));
    try {
      return await client.query(text, values);
    } catch (error) {
      if (error instanceof DatabaseError && !UNAVAILABLE.test(error.code ?? "")) throw error;
      suspect = true;
      return throwUnavailable(error);
    }
  }
  return {
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- the other overload is for cursors, which are off
    query: query as unknown as PostgresPoolClient["query"],
    release: (broken) => client.release(broken || suspect),
  };
}

function throwUnavailable(cause: unknown): never {
  const { code, message } = cause instanceof Error ? (cause as NodeJS.ErrnoException) : { code: "", message: "" };
  const reason = code === "42P01" ? "its schema is missing; run `drover migrate up`" : message || code;
  throw new DroverError("Unavailable", `Postgres is unavailable: ${reason}`);
}

function ignore() {}
