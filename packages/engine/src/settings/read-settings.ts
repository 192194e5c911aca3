import { DroverError, type Limits } from "@drover/spec";
import type { z } from "zod";
import { variables } from "./variables.ts";

export type Env = Readonly<Record<string, string | undefined>>;
export type LogLevel = z.infer<typeof variables>["DROVER_LOG_LEVEL"];

export interface Settings {
  databaseUrl: string;
  redisUrl: string;
  apiKey?: string;
  host: string;
  port: number;
  workerPort?: number;
  concurrency: number;
  poolSize: number;
  configPath?: string;
  defaultModel?: string;
  logLevel: LogLevel;
  shutdownGraceMs: number;
  leaseMs: number;
  sweepMs: number;
  maxBodyBytes: number;
  maxUploadBytes: number;
  uploadIdleMs: number;
  limits: Limits;
}

/** What `dev` knows before it has started the servers that have no URL. */
export type LocalSettings = Omit<Settings, "databaseUrl" | "redisUrl"> &
  Partial<Pick<Settings, "databaseUrl" | "redisUrl">> & { dataDir?: string };

export type InputLimits = Pick<Settings, "maxBodyBytes" | "limits">;

export interface ClientSettings {
  url?: string;
  apiKey?: string;
  dataDir?: string;
}

const serverVariables = variables.omit({ DROVER_URL: true });
const workerVariables = serverVariables.partial({ DROVER_API_KEY: true });
const localVariables = workerVariables.partial({ DATABASE_URL: true, REDIS_URL: true });
const clientVariables = variables.pick({ DROVER_URL: true, DROVER_API_KEY: true, DROVER_DATA_DIR: true }).partial();
const limitVariables = variables.pick({
  DROVER_MAX_BODY_BYTES: true,
  DROVER_MAX_VALUE_BYTES: true,
  DROVER_MAX_STEPS: true,
  DROVER_MAX_JSON_DEPTH: true,
  DROVER_MAX_BATCH_ITEMS: true,
});

/** A worker's settings: both URLs are required and the API key is not. */
export function readSettings(env: Env): Settings {
  const values = parse(workerVariables, env);
  return { ...toSettings(values), databaseUrl: values.DATABASE_URL, redisUrl: values.REDIS_URL };
}

export function readApiSettings(env: Env): Settings & { apiKey: string } {
  const values = parse(serverVariables, env);
  const { DATABASE_URL: databaseUrl, REDIS_URL: redisUrl, DROVER_API_KEY: apiKey } = values;
  return { ...toSettings(values), databaseUrl, redisUrl, apiKey };
}

export function readLocalSettings(env: Env): LocalSettings {
  const values = parse(localVariables, env);
  const { DATABASE_URL: databaseUrl, REDIS_URL: redisUrl, DROVER_DATA_DIR: dataDir } = values;
  return { ...toSettings(values), databaseUrl, redisUrl, dataDir };
}

export function readClientSettings(env: Env): ClientSettings {
  const values = parse(clientVariables, env);
  return { url: values.DROVER_URL, apiKey: values.DROVER_API_KEY, dataDir: values.DROVER_DATA_DIR };
}

export function readDatabaseUrl(env: Env): string {
  return parse(variables.pick({ DATABASE_URL: true }), env).DATABASE_URL;
}

export function readInputLimits(env: Env): InputLimits {
  return toInputLimits(parse(limitVariables, env));
}

function parse<Values>(schema: z.ZodType<Values>, env: Env): Values {
  const result = schema.safeParse(Object.fromEntries(Object.entries(env).filter(([, value]) => value !== "")));
  if (result.success) return result.data;
  const problems = result.error.issues.map(({ path, message }) => ({ path: path.join(), message }));
  const names = [...new Set(problems.map(({ path }) => path))];
  throw new DroverError("InvalidSettings", `These settings are missing or wrong: ${names.join(", ")}.`, problems);
}

function toSettings(values: z.infer<typeof localVariables>): Omit<Settings, "databaseUrl" | "redisUrl"> {
  return {
    apiKey: values.DROVER_API_KEY,
    host: values.DROVER_HOST,
    port: values.DROVER_PORT,
    workerPort: values.DROVER_WORKER_PORT,
    concurrency: values.DROVER_CONCURRENCY,
    poolSize: values.DROVER_POOL_SIZE,
    configPath: values.DROVER_CONFIG,
    defaultModel: values.DROVER_DEFAULT_MODEL,
    logLevel: values.DROVER_LOG_LEVEL,
    shutdownGraceMs: Math.round(values.DROVER_SHUTDOWN_GRACE_SECONDS * 1000),
    leaseMs: Math.round(values.DROVER_LEASE_SECONDS * 1000),
    sweepMs: Math.round(values.DROVER_SWEEP_SECONDS * 1000),
    maxUploadBytes: values.DROVER_MAX_UPLOAD_BYTES,
    uploadIdleMs: Math.round(values.DROVER_UPLOAD_IDLE_SECONDS * 1000),
    ...toInputLimits(values),
  };
}

function toInputLimits(values: z.infer<typeof limitVariables>): InputLimits {
  return {
    maxBodyBytes: values.DROVER_MAX_BODY_BYTES,
    limits: {
      maxValueBytes: values.DROVER_MAX_VALUE_BYTES,
      maxSteps: values.DROVER_MAX_STEPS,
      maxJsonDepth: values.DROVER_MAX_JSON_DEPTH,
      maxBatchItems: values.DROVER_MAX_BATCH_ITEMS,
    },
  };
}
