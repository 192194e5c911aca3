import { createModels, STUB_MODEL } from "@drover/agents";
import type { Config, LocalSettings } from "@drover/engine";
import { formatTable, shellQuote } from "../terminal.ts";
import type { DataFolder } from "./data-folder.ts";

/** It names the stub, so trying it costs nothing and works whichever keys are set. */
const FIRST_REQUEST = JSON.stringify({
  workflow: { name: "hello", steps: [{ agent_id: "greeter" }] },
  agents: [{ id: "greeter", instructions: "Say hello.", model: STUB_MODEL }],
  input: "Hi",
});

/** Says where the key is and never what it is, because this text ends up in logs and screenshots. */
export function describeDev(url: string, settings: LocalSettings, config: Config, folder: DataFolder): string {
  const keyIsKept = settings.apiKey === undefined;
  const facts = formatTable([
    ["API key", keyIsKept ? `in ${folder.keyFile}` : "in DROVER_API_KEY"],
    ["Postgres", settings.databaseUrl === undefined ? `embedded, in ${folder.path}` : "at DATABASE_URL"],
    ["Redis", settings.redisUrl === undefined ? `embedded, in ${folder.path}` : "at REDIS_URL"],
    ["Model", describeModel(settings, config)],
    ["Tools", Object.keys(config.tools).join(", ") || "none"],
  ]);
  const key = keyIsKept ? `$(cat ${shellQuote(folder.keyFile)})` : "$DROVER_API_KEY";
  return `Drover is ready at ${url}

${facts.replace(/^/gm, "  ")}

Try it:

  curl ${shellQuote(`${url}/v1/runs?wait=30`)} \\
    -H "Authorization: Bearer ${key}" -H 'Content-Type: application/json' \\
    -d ${shellQuote(FIRST_REQUEST)}

Press Ctrl-C to stop.`;
}

function describeModel(settings: LocalSettings, { providers, ...config }: Config): string {
  const defaultModel = settings.defaultModel ?? config.defaultModel;
  const models = createModels({ providers, defaultModel, env: process.env, stubByDefault: true });
  if (models.usesStubByDefault) {
    return "no provider is configured, so the stub stands in; set OPENAI_API_KEY and DROVER_DEFAULT_MODEL for a real one";
  }
  if (defaultModel === undefined) return "no default, so each agent must name one; set DROVER_DEFAULT_MODEL";
  return defaultModel === STUB_MODEL ? "the stub stands in by default" : `${defaultModel} by default`;
}
