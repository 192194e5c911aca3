export interface StatedLimits {
  rpm?: number;
  tpm?: number;
}

/** The limits that a reply's headers state, as OpenAI and those who follow it write them: for one minute. */
export function readStatedLimits(headers: Headers | undefined): StatedLimits {
  const read = (name: string) => {
    const limit = Number(headers?.get(`x-ratelimit-limit-${name}`));
    return Number.isSafeInteger(limit) && limit > 0 ? limit : undefined;
  };
  return { rpm: read("requests"), tpm: read("tokens") };
}
