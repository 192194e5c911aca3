import type { Provider as PriceList } from "@pydantic/genai-prices";
import { LRUCache } from "lru-cache";
import type { Price } from "./providers-config.ts";
import type { Provider } from "./providers.ts";
import type { Tokens } from "./tokens.ts";

/** US dollars, or null if tokens were spent at an unknown price. */
export type CostOf = (modelId: string, tokens: Tokens) => number | null;

export async function loadPricing({ priceListId, baseUrl, models }: Provider): Promise<CostOf> {
  const { calcPrice, findProvider } = await import("@pydantic/genai-prices");
  // Never by the model's name alone: a local server does not charge what the model's maker does.
  const wholeList = findProvider(priceListId === undefined ? { providerApiUrl: baseUrl } : { providerId: priceListId });

  // calcPrice copies and searches the list that it is given on every call, so each model gets a list of its own.
  const lists = new LRUCache<string, PriceList | false>({
    max: 1000,
    memoMethod(modelId) {
      const found = wholeList && calcPrice({}, modelId, { provider: wholeList });
      return found ? { ...found.provider, models: [found.model] } : false;
    },
  });

  return (modelId, tokens) => {
    if (tokens.prompt + tokens.completion === 0) return 0;
    const price = models.get(modelId)?.price;
    if (price !== undefined) return costAt(price, tokens);

    const list = lists.memo(modelId);
    if (!list) return null;
    const usage = {
      input_tokens: tokens.prompt,
      cache_read_tokens: tokens.cachedPrompt,
      output_tokens: tokens.completion,
    };
    return calcPrice(usage, modelId, { provider: list })?.total_price ?? null;
  };
}

function costAt({ input, cachedInput = input, output }: Price, { prompt, cachedPrompt, completion }: Tokens): number {
  return ((prompt - cachedPrompt) * input + cachedPrompt * cachedInput + completion * output) / 1_000_000;
}
