import * as z from "zod";

export interface Tokens {
  prompt: number;
  /** The part of `prompt` that the provider read from its cache. */
  cachedPrompt: number;
  completion: number;
}

/** Beyond any model's window, and small enough that no sum or column overflows. */
const MAX_TOKENS = 100_000_000;

const count = z
  .unknown()
  .optional()
  .transform((value) => (typeof value === "number" && value > 0 ? Math.min(Math.round(value), MAX_TOKENS) : 0));

const bodySchema = z.object({
  usage: z.object({
    prompt_tokens: count,
    completion_tokens: count,
    total_tokens: count,
    prompt_tokens_details: z.object({ cached_tokens: count }).nullish().catch(undefined),
  }),
});

/** Whatever can be believed of a reply's usage, even if the rest of the reply is unusable. */
export function readTokens(body: unknown): Tokens {
  const usage = bodySchema.safeParse(body).data?.usage;
  if (usage === undefined) return { prompt: 0, cachedPrompt: 0, completion: 0 };
  const prompt = usage.prompt_tokens;
  return {
    prompt,
    cachedPrompt: Math.min(usage.prompt_tokens_details?.cached_tokens ?? 0, prompt),
    // Gemini bills thinking as output, but counts it only in the total.
    completion: Math.max(usage.completion_tokens, usage.total_tokens - prompt),
  };
}
