// The config module of the API and the worker under test.
import { step } from "../step.js";

let inFlight = 0;
let peakInFlight = 0;

export default {
  tools: {
    /** @param {{ name: string, input: string, holdMs: number }} args */
    async step({ name, input, holdMs }) {
      peakInFlight = Math.max(peakInFlight, ++inFlight);
      const result = await step(name, input, holdMs);
      inFlight--;
      return result;
    },
    peak_in_flight: () => peakInFlight,
  },
};
