import { DroverError } from "@drover/spec";
import { BUILT_IN_PROVIDERS } from "./built-in-providers.ts";
import { baseUrlSchema, type ModelConfig, type ProviderConfig, type ProvidersConfig } from "./providers-config.ts";

export type Env = Readonly<Record<string, string | undefined>>;

/** A server that can be called: the built-in defaults, the environment and the config module, merged. */
export interface Provider {
  name: string;
  baseUrl: string;
  apiKeyEnv: string | undefined;
  apiKey: string | undefined;
  headers: Record<string, string | undefined>;
  maxTokensField: NonNullable<ProviderConfig["maxTokensField"]>;
  priceListId: string | undefined;
  models: ReadonlyMap<string, ModelConfig>;
}

export type Providers = ReadonlyMap<string, Provider>;

export function configuredProviders(config: ProvidersConfig, env: Env): Providers {
  const providers = new Map<string, Provider>();
  for (const name of new Set([...BUILT_IN_PROVIDERS.keys(), ...Object.keys(config)])) {
    const entry = config[name] ?? {};
    const builtIn = BUILT_IN_PROVIDERS.get(name);
    const apiKeyEnv = entry.apiKeyEnv ?? (builtIn && keyVariableOf(name));
    const apiKey = apiKeyEnv && readVariable(env, apiKeyEnv);

    // An entry that only lists prices or limits does not switch a built-in provider on.
    const hasKey = apiKey !== undefined || entry.apiKeyEnv !== undefined;
    const baseUrl = entry.baseUrl ?? readBaseUrl(env, name) ?? (hasKey ? builtIn?.baseUrl : undefined);
    if (baseUrl === undefined) continue;

    const headerVariables = Object.entries(builtIn?.headerVariables ?? {});
    providers.set(name, {
      name,
      baseUrl,
      apiKeyEnv,
      apiKey,
      headers: {
        authorization: apiKey && `Bearer ${apiKey}`,
        ...Object.fromEntries(headerVariables.map(([header, variable]) => [header, readVariable(env, variable)])),
      },
      maxTokensField: entry.maxTokensField ?? builtIn?.maxTokensField ?? "max_tokens",
      priceListId: builtIn?.priceListId,
      models: new Map(Object.entries(entry.models ?? {})),
    });
  }
  return providers;
}

export function keyVariableOf(builtInName: string): string {
  return `${builtInName.toUpperCase()}_API_KEY`;
}

/** Only the first slash divides, because a model's own name may hold more. */
export function splitModel(model: string): { providerName: string; modelId: string } {
  const [providerName = "", ...rest] = model.split("/");
  return { providerName, modelId: rest.join("/") };
}

function readVariable(env: Env, variable: string): string | undefined {
  return env[variable]?.trim() || undefined;
}

function readBaseUrl(env: Env, builtInName: string): string | undefined {
  const variable = `${builtInName.toUpperCase()}_BASE_URL`;
  const { data, error } = baseUrlSchema.optional().safeParse(readVariable(env, variable));
  if (error) throw new DroverError("InvalidSettings", `${variable}: ${error.issues[0]?.message}`);
  return data;
}
