interface BuiltInProvider {
  baseUrl: string;
  /** The provider's id in the price table. */
  priceListId: string;
  maxTokensField: "max_tokens" | "max_completion_tokens";
  /** Further headers, each with the variable that holds its value. */
  headerVariables?: Record<string, string>;
}

export const BUILT_IN_PROVIDERS: ReadonlyMap<string, BuiltInProvider> = new Map([
  [
    "openai",
    {
      baseUrl: "https://api.openai.com/v1",
      priceListId: "openai",
      // Its reasoning models reject `max_tokens`.
      maxTokensField: "max_completion_tokens",
      headerVariables: { "openai-organization": "OPENAI_ORG_ID", "openai-project": "OPENAI_PROJECT_ID" },
    },
  ],
  ["anthropic", { baseUrl: "https://api.anthropic.com/v1", priceListId: "anthropic", maxTokensField: "max_tokens" }],
  [
    "gemini",
    {
      baseUrl: "https://generativelanguage.googleapis.com/v1beta/openai",
      priceListId: "google",
      maxTokensField: "max_tokens",
    },
  ],
]);
