export interface Usage {
  promptTokens: number;
  completionTokens: number;
  /** Null when tokens were spent on a model with no known price. */
  costUsd: number | null;
}

export const NO_USAGE: Usage = { promptTokens: 0, completionTokens: 0, costUsd: 0 };

export function addUsage(a: Usage, b: Usage): Usage {
  return {
    promptTokens: a.promptTokens + b.promptTokens,
    completionTokens: a.completionTokens + b.completionTokens,
    costUsd: a.costUsd === null || b.costUsd === null ? null : a.costUsd + b.costUsd,
  };
}
