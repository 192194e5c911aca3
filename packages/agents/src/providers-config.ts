import * as z from "zod";
import { BUILT_IN_PROVIDERS } from "./built-in-providers.ts";
import { STUB_MODEL } from "./stub.ts";

export const baseUrlSchema = z.url({
  protocol: /^https?$/,
  error: 'Expected an http or https URL, such as "http://127.0.0.1:8000/v1".',
});

const usdPerMillionTokens = z.number().nonnegative();
const limit = z.int().positive().optional();

const priceSchema = z.strictObject({
  input: usdPerMillionTokens,
  output: usdPerMillionTokens,
  cachedInput: usdPerMillionTokens.optional(),
});

const modelSchema = z.strictObject({ rpm: limit, tpm: limit, concurrency: limit, price: priceSchema.optional() });

const providerSchema = z.strictObject({
  baseUrl: baseUrlSchema.optional(),
  apiKeyEnv: z
    .string()
    .regex(/^[A-Za-z_]\w*$/, "Expected the name of the environment variable that holds the key, not the key.")
    .optional(),
  maxTokensField: z.enum(["max_tokens", "max_completion_tokens"]).optional(),
  models: z.record(z.string(), modelSchema).optional(),
});

export const providersSchema = z.record(z.string(), providerSchema).superRefine((providers, context) => {
  for (const [name, { baseUrl }] of Object.entries(providers)) {
    const refuse = (message: string, ...path: string[]) =>
      context.addIssue({ code: "custom", message, path: [name, ...path] });
    // A definition may write a built-in name in any case, so "OpenAI" here could never be reached.
    const lowered = name.toLowerCase();
    if (!/^[^\s/]+$/.test(name)) refuse("A provider's name cannot be empty or hold a space or a slash.");
    else if (lowered === STUB_MODEL) refuse(`"${STUB_MODEL}" is the offline stand-in. Choose another name.`);
    else if (lowered !== name && BUILT_IN_PROVIDERS.has(lowered)) refuse(`Write this provider as "${lowered}".`);
    else if (baseUrl === undefined && !BUILT_IN_PROVIDERS.has(name)) {
      refuse("A provider that is not built in needs a baseUrl.", "baseUrl");
    }
  }
});

export type ProvidersConfig = z.output<typeof providersSchema>;
export type ProviderConfig = z.output<typeof providerSchema>;
export type ModelConfig = z.output<typeof modelSchema>;
export type ModelLimits = Omit<ModelConfig, "price">;
export type Price = z.output<typeof priceSchema>;
