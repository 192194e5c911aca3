// The fleet's usual config, with models that have limits and round prices.
import usual from "./drover.config.mjs";

const { scripted } = usual.providers;

const models = {
  /** A reply of 1,000 tokens costs $0.10. */
  dime: { rpm: 1_000_000, price: process.env.TEST_WITHOUT_PRICE ? undefined : { input: 0, output: 100 } },
  narrow: { concurrency: 3 },
  /** One call in a minute. */
  scarce: { rpm: 1 },
};

export default { ...usual, providers: { scripted: { ...scripted, models: { ...scripted.models, ...models } } } };
