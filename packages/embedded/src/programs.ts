import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { EmbeddedError } from "./errors.ts";
import { condaPrograms } from "./host/conda.js";
import { findInstalled } from "./host/search-path.js";
import type { Log } from "./server.ts";

const PREFERRED_POSTGRES = 18;
const OLDEST_POSTGRES = 15;
const OLDEST_REDIS = 7;

/** Where Debian and Homebrew keep each major's programs, off PATH. */
const VERSIONED_HOMES = ["/usr/lib/postgresql", "/opt/homebrew/opt", "/usr/local/opt"];

export interface PostgresPrograms {
  readonly bin: string;
  readonly major: number;
}

/** Postgres reads only the data of its own major, so existing data decides which one is looked for. */
export async function findPostgres(dataMajor: number | undefined, log: Log): Promise<PostgresPrograms> {
  const major = dataMajor ?? PREFERRED_POSTGRES;
  const fromConda = async () => {
    const bin = await condaPrograms([`postgresql=${major}`, "pgvector"], log);
    return bin === undefined ? undefined : { bin, major };
  };
  const installed = () =>
    installedPostgres().find((found) => (dataMajor ? found.major === dataMajor : found.major >= OLDEST_POSTGRES));

  // Data of another major was most likely made by programs that are still installed.
  const programs =
    major === PREFERRED_POSTGRES ? ((await fromConda()) ?? installed()) : (installed() ?? (await fromConda()));
  if (programs) return programs;
  throw new EmbeddedError(
    "ProgramMissing",
    dataMajor
      ? `The embedded data was written by Postgres ${major}, which is not installed. ` +
          `${installAdvice(`postgresql-${major}`, `postgresql@${major}`)} Or set DROVER_DATA_DIR to a new folder.`
      : `Postgres ${OLDEST_POSTGRES} or newer is not installed. ` +
          `${installAdvice("postgresql", `postgresql@${major}`)} Or set DATABASE_URL to a server of your own.`,
  );
}

export async function findValkey(log: Log): Promise<string> {
  const bin = await condaPrograms(["valkey-server=9"], log);
  if (bin !== undefined) return join(bin, "valkey-server");
  const installed = ["valkey-server", "redis-server"]
    .flatMap((name) => findInstalled(name))
    .find((program) => majorOf(program) >= OLDEST_REDIS);
  if (installed !== undefined) return installed;
  throw new EmbeddedError(
    "ProgramMissing",
    `Neither Valkey nor Redis ${OLDEST_REDIS} or newer is installed. ` +
      `${installAdvice("redis-server", "valkey")} Or set REDIS_URL to a server of your own.`,
  );
}

/** Newest first. */
function installedPostgres(): PostgresPrograms[] {
  const offPath = VERSIONED_HOMES.filter((home) => existsSync(home)).flatMap((home) =>
    readdirSync(home).map((name) => join(home, name, "bin")),
  );
  return findInstalled("postgres", offPath)
    .map((program) => ({ bin: dirname(realpathSync(program)), major: majorOf(program) }))
    .toSorted((a, b) => b.major - a.major);
}

/** 0 for a program that does not run. */
function majorOf(program: string): number {
  const { status, stdout } = spawnSync(program, ["--version"], { encoding: "utf8" });
  return status === 0 ? Number(/\d+/.exec(stdout)?.[0] ?? 0) : 0;
}

function installAdvice(aptPackage: string, brewFormula: string): string {
  const command = process.platform === "darwin" ? `brew install ${brewFormula}` : `sudo apt install ${aptPackage}`;
  return `Run \`${command}\`, or install micromamba so that Drover can fetch a private copy.`;
}
