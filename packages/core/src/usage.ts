export interface Usage {
  promptTokens: number;
  completionTokens: number;
  /** Null when tokens were spent on a model with no known price. */
  costUsd: number | null;
}

export const NO_USAGE: Usage = { promptTokens: 0, completionTokens: 0, costUsd: 0 };
