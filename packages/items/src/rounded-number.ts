/** An escape, a quote or a number. Whole strings are not matched, since a long one would overflow the matcher's stack. */
const TOKEN = /\\.|"|\d[\d.eE+-]*/g;

/** The first whole number in JSON text that parsing would round, such as a 19-digit order number. */
export function roundedNumberIn(json: string): string | undefined {
  if (!/\d{16}/.test(json)) return undefined;
  let isInString = false;
  for (const [token] of json.matchAll(TOKEN)) {
    if (token === '"') isInString = !isInString;
    else if (!isInString && /^\d+$/.test(token) && !Number.isSafeInteger(Number(token))) return token;
  }
  return undefined;
}
