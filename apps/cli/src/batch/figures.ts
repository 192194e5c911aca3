export function formatCount(count: number): string {
  return Math.round(count).toLocaleString("en-US");
}

/** Rounded down, so that 100% means all. */
export function formatPercent(share: number): string {
  return `${Math.floor(share * 100)}%`;
}

export function formatDollars(amount: number): string {
  const digits = amount > 0 && amount < 0.1 ? { maximumSignificantDigits: 2 } : {};
  return amount.toLocaleString("en-US", { style: "currency", currency: "USD", ...digits });
}

export function formatDuration(seconds: number): string {
  if (seconds < 59.5) return `${Math.max(1, Math.round(seconds))} s`;
  const minutes = Math.round(seconds / 60);
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export function formatRate(perSecond: number): string {
  return perSecond >= 1 ? `${formatCount(perSecond)}/s` : `${formatCount(perSecond * 60)}/min`;
}
