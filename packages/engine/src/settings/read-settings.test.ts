import { readFileSync } from "node:fs";
import { join } from "node:path";
import { DEFAULT_LIMITS } from "@drover/spec";
import { expect, test } from "vitest";
import { readApiSettings, readDatabaseUrl, readInputLimits, readLocalSettings, readSettings } from "./read-settings.ts";
import { variables } from "./variables.ts";

const urls = { DATABASE_URL: "postgres://me:secret@db/drover", REDIS_URL: "rediss://:secret@cache:6379" };

function refusalOf(read) {
  try {
    read();
  } catch (error: any) {
    return {
      code: error.code,
      names: error.details.map(({ path }) => path),
      text: JSON.stringify([error.message, error]),
    };
  }
  throw new Error("It was accepted.");
}

test("an empty variable is an unset one", () => {
  expect(readSettings({ ...urls, DROVER_PORT: "", DROVER_API_KEY: "" })).toEqual({
    databaseUrl: urls.DATABASE_URL,
    redisUrl: urls.REDIS_URL,
    host: "127.0.0.1",
    port: 8080,
    concurrency: 1000,
    poolSize: 8,
    maxUploadBytes: 2 ** 34,
    uploadIdleMs: 60_000,
    logLevel: "info",
    shutdownGraceMs: 25_000,
    leaseMs: 15_000,
    sweepMs: 5000,
    maxBodyBytes: 64 * 1024 * 1024,
    limits: DEFAULT_LIMITS,
  });
});

test("seconds may have fractions, and port 0 is a port", () => {
  const env = { ...urls, DROVER_SWEEP_SECONDS: ".25", DROVER_SHUTDOWN_GRACE_SECONDS: "0", DROVER_WORKER_PORT: "0" };

  expect(readSettings(env)).toMatchObject({ sweepMs: 250, shutdownGraceMs: 0, workerPort: 0 });
});

test.each(["postgresql://db/drover?sslmode=require", "postgres:///drover?host=/var/run/postgresql"])(
  "%s is a database URL",
  (url) => {
    expect(readDatabaseUrl({ DATABASE_URL: url })).toBe(url);
  },
);

test("every problem is reported at once, and no value is quoted", () => {
  const env = {
    DATABASE_URL: "mysql://me:hunter2@db",
    DROVER_API_KEY: "hunter2 ",
    DROVER_PORT: "65536",
    DROVER_DEFAULT_MODEL: "hunter2",
    DROVER_CONCURRENCY: "1e3",
    DROVER_LOG_LEVEL: "hunter2",
    DROVER_LEASE_SECONDS: "15s",
    DROVER_MAX_STEPS: "0",
  };

  const { code, names, text } = refusalOf(() => readSettings(env));

  expect(code).toBe("InvalidSettings");
  expect(new Set(names)).toEqual(new Set([...Object.keys(env), "REDIS_URL"]));
  expect(text).not.toContain("hunter2");
});

test("each command requires only what it uses", () => {
  expect(refusalOf(() => readApiSettings({})).names).toEqual(["DATABASE_URL", "REDIS_URL", "DROVER_API_KEY"]);
  expect(refusalOf(() => readSettings({})).names).toEqual(["DATABASE_URL", "REDIS_URL"]);
  expect(refusalOf(() => readDatabaseUrl({ DROVER_PORT: "none" })).names).toEqual(["DATABASE_URL"]);
  expect(readLocalSettings({}).databaseUrl).toBeUndefined();
  expect(readInputLimits({ DATABASE_URL: "none", DROVER_MAX_STEPS: "3" }).limits.maxSteps).toBe(3);
});

// `npm test -- read-settings --update` rewrites the table.
test("docs/settings.md lists every variable", async () => {
  const page = join(import.meta.dirname, "../../../../docs/settings.md");
  const rows = Object.entries(variables.shape).map(([name, schema]) => {
    const fallback = schema.safeParse(undefined).data;
    return `| \`${name}\` | ${fallback === undefined ? "" : `\`${fallback}\``} | ${schema.description} |\n`;
  });
  const table = `| Variable | Default | Meaning |\n| --- | --- | --- |\n${rows.join("")}`;

  const current = readFileSync(page, "utf8").replace(/^\| Variable .*\n(\|.*\n)*/m, () => table);

  await expect(current).toMatchFileSnapshot(page);
});
