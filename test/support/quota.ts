// A provider's rate limits. Time is an argument, so the same rules serve a simulation and a real HTTP server.

export interface QuotaRules {
  kind: "fixed" | "sliding" | "bucket";
  rpm: number;
  tpm: number;
  /** The limits are scaled down to a window, or a bucket, of this length. A minute by default. */
  windowMs?: number;
  /** Sends `x-ratelimit-*` headers, whose limit is for this time. */
  headers?: "minute" | "window";
  /** Sends `Retry-After` with a 429, in whole seconds. */
  retryAfter?: boolean;
  /** A refused call uses up a request all the same. */
  countsRefused?: boolean;
}

export interface QuotaAnswer {
  isAccepted: boolean;
  headers: Record<string, string>;
}

interface Counter {
  /** Brings the counter up to `now`, and gives what is in use. */
  used(now: number, capacity: number): number;
  add(now: number, amount: number): void;
  /** How long until `amount` of what is in use has been freed. */
  freedInMs(now: number, amount: number, capacity: number): number;
}

const MINUTE_MS = 60_000;
const COUNTERS = { fixed: fixedWindow, sliding: slidingWindow, bucket };

/** `rules.rpm` and `rules.tpm` may be changed while it is in use. */
export function createQuota(rules: QuotaRules) {
  const { kind, windowMs = MINUTE_MS } = rules;
  const counters = { requests: COUNTERS[kind](windowMs), tokens: COUNTERS[kind](windowMs) };
  const tally = { accepted: 0, refused: 0, tokens: 0 };

  function take(now: number, tokens: number): QuotaAnswer {
    const limits = [
      { name: "requests", counter: counters.requests, perMinute: rules.rpm, amount: 1 },
      { name: "tokens", counter: counters.tokens, perMinute: rules.tpm, amount: tokens },
    ].map((limit) => ({ ...limit, capacity: (limit.perMinute * windowMs) / MINUTE_MS }));
    const exceeded = limits.filter(({ counter, amount, capacity }) => counter.used(now, capacity) + amount > capacity);
    const isAccepted = exceeded.length === 0;
    if (isAccepted || rules.countsRefused) counters.requests.add(now, 1);
    if (isAccepted) counters.tokens.add(now, tokens);
    tally[isAccepted ? "accepted" : "refused"]++;
    if (isAccepted) tally.tokens += tokens;

    const headers: Record<string, string> = {};
    for (const { name, counter, perMinute, capacity } of rules.headers ? limits : []) {
      const used = counter.used(now, capacity);
      headers[`x-ratelimit-limit-${name}`] = String(Math.floor(rules.headers === "minute" ? perMinute : capacity));
      headers[`x-ratelimit-remaining-${name}`] = String(Math.max(0, Math.floor(capacity - used)));
      headers[`x-ratelimit-reset-${name}`] = `${Math.ceil(counter.freedInMs(now, used, capacity)) / 1000}s`;
    }
    if (!isAccepted && rules.retryAfter) {
      const waitsMs = exceeded.map(({ counter, amount, capacity }) =>
        counter.freedInMs(now, counter.used(now, capacity) + amount - capacity, capacity),
      );
      headers["retry-after"] = String(Math.ceil(Math.max(...waitsMs) / 1000));
    }
    return { isAccepted, headers };
  }

  return { take, tally };
}

function fixedWindow(windowMs: number): Counter {
  let [endsAt, total] = [0, 0];
  return {
    used(now) {
      if (now >= endsAt) [endsAt, total] = [(Math.floor(now / windowMs) + 1) * windowMs, 0];
      return total;
    },
    add: (_now, amount) => void (total += amount),
    freedInMs: (now) => endsAt - now,
  };
}

function slidingWindow(windowMs: number): Counter {
  const entries: { endsAt: number; amount: number }[] = [];
  let total = 0;
  return {
    used(now) {
      while (entries.length > 0 && entries[0].endsAt <= now) total -= entries.shift()!.amount;
      return total;
    },
    add(now, amount) {
      entries.push({ endsAt: now + windowMs, amount });
      total += amount;
    },
    freedInMs(now, amount) {
      let freed = 0;
      const last = amount >= total ? entries.at(-1) : entries.find((entry) => (freed += entry.amount) >= amount);
      return last ? last.endsAt - now : 0;
    },
  };
}

function bucket(windowMs: number): Counter {
  let [updatedAt, total] = [0, 0];
  return {
    used(now, capacity) {
      total = Math.max(0, Math.min(total, 1.1 * capacity) - ((now - updatedAt) * capacity) / windowMs);
      updatedAt = now;
      return total;
    },
    add: (_now, amount) => void (total += amount),
    freedInMs: (_now, amount, capacity) => (amount * windowMs) / capacity,
  };
}
