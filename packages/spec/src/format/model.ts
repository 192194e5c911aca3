import * as z from "zod";
import { listOf } from "./collections.ts";
import { fields, section } from "./section.ts";
import { nonBlank, refused, wholeNumber } from "./values.ts";

const BUILT_IN_PROVIDERS = new Set(["openai", "anthropic", "gemini", "stub"]);

function modelName(providerId: string, model: string): string {
  const lowered = providerId.toLowerCase();
  if (lowered === "stub") return "stub";
  return `${BUILT_IN_PROVIDERS.has(lowered) ? lowered : providerId}/${model}`;
}

export const modelSchema = z
  .string()
  .regex(/^(?:stub$|[^\s/]+\/\S)/, 'Expected "provider/model", such as "openai/gpt-4o-mini", or "stub".')
  .transform((text) => {
    const [providerId = "", ...model] = text.split("/");
    return modelName(providerId, model.join("/"));
  });

const penalty = z.number().min(-2).max(2);

const paramsSchema = section(
  fields({
    temperature: z.number().min(0).max(2).optional(),
    max_tokens: wholeNumber.min(1).optional(),
    top_p: z.number().min(0).max(1).optional(),
    frequency_penalty: penalty.optional(),
    presence_penalty: penalty.optional(),
    seed: wholeNumber.optional(),
    stop: z.union([z.string(), listOf(z.string())]).optional(),
    reasoning_effort: nonBlank.optional(),
  }),
).meta({ id: "ModelParams" });

export type ModelParams = z.output<typeof paramsSchema>;

/** These may stand on an agent or inside its `provider`. */
export const modelCallFields = {
  api_key_env: z.string().optional(),
  params: paramsSchema.optional(),
  base_url: refused("A definition cannot set a base URL. Configure a provider on the server and name it here."),
};

const providerObject = section(
  fields({
    provider_id: z.string().regex(/^[^\s/]+$/, 'Expected the name of a provider, such as "openai".'),
    model: nonBlank,
    ...modelCallFields,
  }),
).transform(({ provider_id, model, ...rest }) => ({ model: modelName(provider_id, model), ...rest }));

export const providerSchema = z.union([
  modelSchema.transform((model): z.output<typeof providerObject> => ({ model })),
  providerObject,
]);
