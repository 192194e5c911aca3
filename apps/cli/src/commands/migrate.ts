import { migrateUp } from "@drover/engine";
import { readDatabaseUrl } from "@drover/engine/settings";
import { EXIT, type ExitCode } from "../command-error.ts";
import { print, printJson } from "../terminal.ts";

export async function migrate({ json }: { json?: boolean }): Promise<ExitCode> {
  const applied = await migrateUp(readDatabaseUrl(process.env));
  if (json) printJson({ applied });
  else print(applied.map((name) => `Applied ${name}`).join("\n") || "The database is up to date.");
  return EXIT.ok;
}
