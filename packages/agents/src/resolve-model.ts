import type { Agent } from "@drover/spec";
import { BUILT_IN_PROVIDERS } from "./built-in-providers.ts";
import { keyVariableOf, type Providers, splitModel } from "./providers.ts";
import { STUB_MODEL } from "./stub.ts";

export type Resolution = { ok: true; model: string } | { ok: false; field: "model" | "api_key_env"; message: string };

export type ModelChoice = Pick<Agent, "id" | "model" | "api_key_env">;

interface Setup {
  providers: Providers;
  defaultModel: string | undefined;
  usesStubByDefault: boolean;
}

export function resolveModel(agent: ModelChoice, { providers, defaultModel, usesStubByDefault }: Setup): Resolution {
  const refuse = (field: "model" | "api_key_env", problem: string): Resolution => ({
    ok: false,
    field,
    message: `Agent "${agent.id}" ${problem}`,
  });

  const model = agent.model ?? defaultModel ?? (usesStubByDefault ? STUB_MODEL : undefined);
  if (model === undefined) {
    return refuse("model", 'names no model, and there is no default. Give it a "model", or set DROVER_DEFAULT_MODEL.');
  }
  if (model === STUB_MODEL) return { ok: true, model };

  const uses = `uses ${agent.model === undefined ? "the default model" : "the model"} "${model}"`;
  const { providerName, modelId } = splitModel(model);
  if (modelId === "") return refuse("model", `${uses}, which is not of the form "provider/model".`);

  const provider = providers.get(providerName);
  if (provider === undefined) {
    if (usesStubByDefault && BUILT_IN_PROVIDERS.has(providerName)) return { ok: true, model: STUB_MODEL };
    return refuse("model", `${uses}. ${explainUnconfigured(providerName)}`);
  }

  // The variable is only compared, never read: a definition cannot choose which secret is sent.
  if (agent.api_key_env && agent.api_key_env !== provider.apiKeyEnv) {
    const configured = provider.apiKeyEnv === undefined ? "has no key" : `takes its key from ${provider.apiKeyEnv}`;
    return refuse(
      "api_key_env",
      `names the variable ${agent.api_key_env}, but the provider "${providerName}" ${configured}. ` +
        'Remove "api_key_env", or change the provider\'s apiKeyEnv in the config module.',
    );
  }
  return { ok: true, model };
}

export function explainUnconfigured(providerName: string): string {
  const fix = BUILT_IN_PROVIDERS.has(providerName)
    ? `Set ${keyVariableOf(providerName)}`
    : 'Add it under "providers" in the config module';
  return `The provider "${providerName}" is not configured. ${fix}.`;
}
