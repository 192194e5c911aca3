import { NO_USAGE } from "@drover/core";
import { DEFAULT_LIMITS } from "@drover/spec";
import { callModel, type CallOutcome, type Endpoint, type ModelCall } from "./call-model.ts";
import { createChatClient } from "./chat-client.ts";
import { loadPricing } from "./pricing.ts";
import type { ModelLimits, ProvidersConfig } from "./providers-config.ts";
import { configuredProviders, type Env, type Provider, splitModel } from "./providers.ts";
import { explainUnconfigured, type ModelChoice, type Resolution, resolveModel } from "./resolve-model.ts";

export interface ModelsOptions {
  providers: ProvidersConfig;
  defaultModel: string | undefined;
  env: Env;
  /** Whether `stub` stands in when no provider is configured. */
  stubByDefault: boolean;
  /** The largest response body that is read. JSON escapes make a body larger than the output that it carries. */
  maxReplyBytes?: number;
}

export interface Models {
  readonly usesStubByDefault: boolean;
  /** The model that an agent will use, decided when its run is submitted. */
  resolve(agent: ModelChoice): Resolution;
  limitsOf(model: string): ModelLimits;
  /** What so many tokens cost, none of them cached. Null if the model has no known price. */
  costOf(model: string, promptTokens: number, completionTokens: number): Promise<number | null>;
  /** One request, never repeated. It rejects only with `signal.reason`, and has no deadline but that signal. */
  call(call: ModelCall): Promise<CallOutcome>;
}

export function createModels(options: ModelsOptions): Models {
  const { defaultModel, maxReplyBytes = 2 * DEFAULT_LIMITS.maxValueBytes } = options;
  const providers = configuredProviders(options.providers, options.env);
  const usesStubByDefault = options.stubByDefault && providers.size === 0;
  const endpoints = new Map<Provider, Promise<Endpoint>>();

  /** The SDK and the price table are large, so a process that calls no model never loads them. */
  async function open(provider: Provider): Promise<Endpoint> {
    const [chat, costOf] = await Promise.all([createChatClient(provider, maxReplyBytes), loadPricing(provider)]);
    return { provider, chat, costOf };
  }

  function endpointOf(provider: Provider): Promise<Endpoint> {
    const endpoint = endpoints.get(provider) ?? open(provider);
    endpoints.set(provider, endpoint);
    return endpoint;
  }

  return {
    usesStubByDefault,

    resolve: (agent) => resolveModel(agent, { providers, defaultModel, usesStubByDefault }),

    limitsOf(model) {
      const { providerName, modelId } = splitModel(model);
      const { rpm, tpm, concurrency } = providers.get(providerName)?.models.get(modelId) ?? {};
      return { rpm, tpm, concurrency };
    },

    async costOf(model, prompt, completion) {
      const { providerName, modelId } = splitModel(model);
      const provider = providers.get(providerName);
      return provider ? (await endpointOf(provider)).costOf(modelId, { prompt, cachedPrompt: 0, completion }) : null;
    },

    async call(call) {
      const { providerName, modelId } = splitModel(call.model);
      const provider = providers.get(providerName);
      // The API that accepted the run may be configured differently from this worker.
      if (provider === undefined) {
        const summary = explainUnconfigured(providerName);
        const failure = { code: "ModelNotConfigured", summary, recourse: { kind: "none" } } as const;
        return { kind: "failure", failure, usage: NO_USAGE };
      }
      return callModel(await endpointOf(provider), modelId, call);
    },
  };
}
