import { vi } from "vitest";

/** Waits for a state, and gives the first truthy answer. The limit only ends a test that hangs. */
export function until<Value>(look: () => Value | Promise<Value>) {
  return vi.waitUntil(look, { timeout: 60_000, interval: 20 });
}
