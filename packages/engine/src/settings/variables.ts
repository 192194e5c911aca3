import { DEFAULT_LIMITS } from "@drover/spec";
import { z } from "zod";

// No message here quotes the value it refuses: a misplaced paste can put a secret in any variable.

const MAX_SECONDS = 86_400;
const MIB = 1024 * 1024;
const LOG_LEVELS = ["trace", "debug", "info", "warn", "error", "fatal", "silent"] as const;

function decimal(pattern: RegExp, min: number, max: number, error: string) {
  return z
    .string()
    .refine((text) => pattern.test(text) && Number(text) >= min && Number(text) <= max, error)
    .transform(Number);
}

function seconds(min: number) {
  return decimal(/^\d*\.?\d+$/, min, MAX_SECONDS, `must be a number of seconds from ${min} to ${MAX_SECONDS}`);
}

function url(protocol: RegExp, example: string) {
  return z.url({
    protocol,
    error: ({ input }) =>
      input === undefined
        ? `is not set; give a URL such as ${example}`
        : `must be a URL such as ${example}, with special characters in the password percent-encoded`,
  });
}

const count = decimal(/^\d+$/, 1, Number.MAX_SAFE_INTEGER, "must be a whole number of at least 1, in digits only");
const port = decimal(/^\d+$/, 0, 65_535, "must be a port from 0 to 65535");
export const modelName = z.string().regex(/^(stub|[^/\s]+\/\S+)$/, 'must be "provider/model" or "stub"');

/** Every environment variable that Drover itself reads. The table in docs/settings.md is generated from this. */
export const variables = z.object({
  DATABASE_URL: url(/^postgres(ql)?$/, "postgres://user:password@host:5432/drover").describe(
    "Postgres. Required by `api`, `worker` and `migrate`; `dev` starts its own when this is unset",
  ),
  REDIS_URL: url(/^rediss?$/, "redis://:password@host:6379").describe(
    "Redis or Valkey. Required by `api` and `worker`; `dev` starts its own when this is unset",
  ),
  DROVER_API_KEY: z
    .string("is not set; there is no mode without a key (`openssl rand -hex 32` makes one)")
    .regex(/^[!-~]+$/, "must be printable ASCII without spaces, because it travels in a header")
    .describe("The key that requests must carry. Required by `api`; `dev` generates one and keeps it"),
  DROVER_URL: url(/^https?$/, "http://127.0.0.1:8080")
    .refine((text) => !/^[^/]*\/\/[^/]*@/.test(text), "must hold no user or password; the key goes in DROVER_API_KEY")
    .optional()
    .describe("The API that client commands call. Unset, they use the running `drover dev`"),
  DROVER_HOST: z
    .string()
    .default("127.0.0.1")
    .describe("The address that the API and a worker's health route listen on"),
  DROVER_PORT: port.default(8080).describe("The API's port; 0 takes any free one"),
  DROVER_WORKER_PORT: port.optional().describe("A worker serves its health on this port, and on none when it is unset"),
  DROVER_DATA_DIR: z
    .string()
    .optional()
    .describe("Where `dev` keeps its servers' data and its key. Unset, it is the user's data folder"),
  DROVER_CONFIG: z
    .string()
    .optional()
    .describe("The config module. Unset, it is `./drover.config.ts` or `./drover.config.mjs` if one exists"),
  DROVER_DEFAULT_MODEL: modelName
    .optional()
    .describe("`provider/model` for agents that name none, or `stub`. Overrides the config module's `defaultModel`"),
  DROVER_CONCURRENCY: count.default(1000).describe("Steps in flight per worker process"),
  DROVER_POOL_SIZE: count.default(8).describe("Postgres connections per API or worker"),
  DROVER_LOG_LEVEL: z
    .enum(LOG_LEVELS, `must be one of ${LOG_LEVELS.join(", ")}`)
    .default("info")
    .describe(`One of ${LOG_LEVELS.map((level) => `\`${level}\``).join(", ")}`),
  DROVER_SHUTDOWN_GRACE_SECONDS: seconds(0).default(25).describe("How long a stopping process lets its work finish"),
  DROVER_LEASE_SECONDS: seconds(0.01).default(15).describe("How long a silent worker keeps its jobs"),
  DROVER_SWEEP_SECONDS: seconds(0.01).default(5).describe("How often runs in Postgres are checked against Redis"),
  DROVER_MAX_BODY_BYTES: count
    .default(64 * MIB)
    .describe("The largest JSON body, and the largest workflow or input file that the CLI reads"),
  DROVER_MAX_UPLOAD_BYTES: count.default(16 * 1024 * MIB).describe("The largest file of items"),
  DROVER_UPLOAD_IDLE_SECONDS: seconds(0.01).default(60).describe("How long an upload may send nothing"),
  DROVER_MAX_VALUE_BYTES: count.default(DEFAULT_LIMITS.maxValueBytes).describe("The largest input, output or state"),
  DROVER_MAX_STEPS: count.default(DEFAULT_LIMITS.maxSteps).describe("The most steps in a workflow"),
  DROVER_MAX_JSON_DEPTH: count.default(DEFAULT_LIMITS.maxJsonDepth).describe("How deeply JSON may be nested"),
  DROVER_MAX_BATCH_ITEMS: count.default(DEFAULT_LIMITS.maxBatchItems).describe("The most items in a batch"),
});
