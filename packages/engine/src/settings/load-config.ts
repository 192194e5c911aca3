import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { DroverError } from "@drover/spec";
import { type Config, configSchema } from "./config.ts";

const DEFAULT_FILES = ["drover.config.ts", "drover.config.mjs"];

export async function loadConfig(path: string | undefined): Promise<Config> {
  const file = path === undefined ? findDefaultFile() : resolve(path);
  if (file === undefined) return configSchema.parse({});

  const result = configSchema.safeParse(await importDefault(file));
  if (result.success) return result.data;
  const problems = result.error.issues.map((issue) => ({
    path: issue.path.join(".") || "default export",
    message: issue.message,
  }));
  throw new DroverError("InvalidSettings", `The config module ${file} is not valid.`, problems);
}

function findDefaultFile(): string | undefined {
  const [file, rival] = DEFAULT_FILES.map((name) => resolve(name)).filter((candidate) => existsSync(candidate));
  if (rival === undefined) return file;
  throw new DroverError(
    "InvalidSettings",
    `Both ${file} and ${rival} exist. Remove one, or name one in DROVER_CONFIG.`,
  );
}

async function importDefault(file: string): Promise<unknown> {
  if (!existsSync(file)) throw new DroverError("InvalidSettings", `DROVER_CONFIG names ${file}, which does not exist.`);
  if (/\.m?ts$/.test(file) && !process.features.typescript) {
    throw new DroverError(
      "InvalidSettings",
      `Node ${process.versions.node} cannot load ${file}. Use Node 24, or write the module as drover.config.mjs.`,
    );
  }
  try {
    const module: unknown = await import(pathToFileURL(file).href);
    return typeof module === "object" && module !== null && "default" in module ? module.default : undefined;
  } catch (cause) {
    const message = `The config module ${file} could not be loaded: ${String(cause)}`;
    throw new DroverError("InvalidSettings", message, [], { cause });
  }
}
