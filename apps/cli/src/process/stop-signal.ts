import { constants } from "node:os";

/** One Ctrl-C arrives several times over: from the terminal, and from each parent, such as npm, that passes it on. */
const ECHO_MS = 250;

/** Aborts at the first SIGINT or SIGTERM. A second one ends the process at once. */
export function stopSignal(): AbortSignal {
  const controller = new AbortController();
  let firstAtMs = 0;
  for (const name of ["SIGINT", "SIGTERM"] as const) {
    process.on(name, () => {
      if (!controller.signal.aborted) {
        firstAtMs = performance.now();
        controller.abort();
      } else if (performance.now() - firstAtMs > ECHO_MS) {
        process.exit(128 + constants.signals[name]);
      }
    });
  }
  return controller.signal;
}

export function untilAborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal.aborted) resolve();
    else signal.addEventListener("abort", () => resolve(), { once: true });
  });
}

/** Stops waiting for work that cannot be aborted, and that the coming exit will end safely. */
export function unlessAborted<Result>(signal: AbortSignal, work: () => Promise<Result>): Promise<Result> {
  signal.throwIfAborted();
  return Promise.race([work(), untilAborted(signal).then(() => Promise.reject(signal.reason))]);
}
