/** A limit is usually for one minute. The headers do not say, but the time that it takes to reset gives a hint. */
export interface StatedLimits {
  rpm?: number;
  requestsLeft?: number;
  requestsResetMs?: number;
  tpm?: number;
  tokensLeft?: number;
  tokensResetMs?: number;
}

/** As Go prints a duration: "20ms", "7.66s", "6m0s". */
const DURATION = /^(?:(\d{1,6})h)?(?:(\d{1,6})m)?(?:(\d{1,6}(?:\.\d+)?)s)?(?:(\d{1,9}(?:\.\d+)?)ms)?$/;

/** The limits that a reply's headers state, as OpenAI and those who follow it write them. */
export function readStatedLimits(headers: Headers | undefined): StatedLimits {
  const read = (name: string) => headers?.get(`x-ratelimit-${name}`) ?? "";
  return {
    rpm: count(read("limit-requests")) || undefined,
    requestsLeft: count(read("remaining-requests")),
    requestsResetMs: durationMs(read("reset-requests")),
    tpm: count(read("limit-tokens")) || undefined,
    tokensLeft: count(read("remaining-tokens")),
    tokensResetMs: durationMs(read("reset-tokens")),
  };
}

function count(text: string): number | undefined {
  return /^\d{1,15}$/.test(text) ? Number(text) : undefined;
}

/** A bare number is in seconds. */
function durationMs(text: string): number | undefined {
  const parts = DURATION.exec(/\d$/.test(text) ? `${text}s` : text);
  if (!parts?.[0]) return undefined;
  const [, hours = 0, minutes = 0, seconds = 0, ms = 0] = parts;
  return Math.round(((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds)) * 1000 + Number(ms));
}
