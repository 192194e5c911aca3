import { throwawayPostgres } from "./servers.ts";

/** Vitest calls this for each project that has files to run. The first starts Postgres, and workers inherit its URL. */
export async function setup(): Promise<(() => Promise<void>) | undefined> {
  if (process.env.TEST_POSTGRES_URL !== undefined) return undefined;
  const postgres = await throwawayPostgres();
  process.env.TEST_POSTGRES_URL = postgres.url;
  return async () => {
    delete process.env.TEST_POSTGRES_URL;
    await postgres.stop();
  };
}
