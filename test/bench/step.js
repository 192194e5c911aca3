// The one step function that every contender runs. It is JavaScript because Drover's worker loads it, and loading
// TypeScript would add Node's type stripper to the memory being measured. It imports nothing because Temporal bundles it.

const OUTPUT_BYTES = 200;

/**
 * Depends on the input, so that a skipped or misrouted step shows in the run's result.
 *
 * @param {string} name
 * @param {string} input
 */
export function output(name, input) {
  let hash = 0;
  for (let i = 0; i < input.length; i++) hash = (Math.imul(hash, 31) + input.charCodeAt(i)) | 0;
  return `${name}:${hash}:`.padEnd(OUTPUT_BYTES, "x");
}

/**
 * @param {string} name
 * @param {string} input
 * @param {number} holdMs
 */
export async function step(name, input, holdMs) {
  if (holdMs > 0) await new Promise((resolve) => setTimeout(resolve, holdMs));
  return output(name, input);
}
