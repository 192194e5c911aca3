import { connectRedis, type Redis } from "@drover/queue";
import { test as base } from "vitest";
import { throwawayValkey } from "../support/servers.ts";

/** A `test` whose cases share one Valkey. */
export const test = base.extend<{ redis: Redis }>({
  redis: [
    // oxlint-disable-next-line no-empty-pattern -- vitest reads a fixture's needs from this pattern
    async ({}, use) => {
      const valkey = await throwawayValkey();
      const redis = connectRedis(valkey.url, () => {});
      await use(redis);
      redis.disconnect();
      await valkey.stop();
    },
    { scope: "file" },
  ],
});
