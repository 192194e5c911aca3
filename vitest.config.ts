import { defineConfig } from "vitest/config";

const FAULTS = "test/faults/**/*.test.ts";
const WITH_SERVERS = ["test/**/*.test.ts", "packages/{store,queue,engine}/**/*.test.ts"];
const globalSetup = "test/support/servers-setup.ts";

export default defineConfig({
  test: {
    maxWorkers: 2,
    unstubEnvs: true,
    // No test measures time. These only end a test that hangs, so they leave room for a busy machine.
    testTimeout: 120_000,
    hookTimeout: 300_000,
    expect: { poll: { timeout: 60_000 } },
    projects: [
      {
        extends: true,
        test: {
          name: "unit",
          include: ["{apps,packages,scripts}/**/*.test.ts"],
          exclude: ["**/node_modules/**", ...WITH_SERVERS],
        },
      },
      {
        extends: true,
        test: { name: "servers", include: WITH_SERVERS, exclude: ["**/node_modules/**", FAULTS], globalSetup },
      },
      {
        extends: true,
        test: {
          name: "faults",
          include: [FAULTS],
          globalSetup,
          testTimeout: 600_000,
          maxWorkers: 1,
          sequence: { groupOrder: 1 },
        },
      },
    ],
  },
});
