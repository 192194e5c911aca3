export type HaltCause = "step_timeout" | "workflow_timeout" | "run_over" | "shutdown";

const MESSAGES: Record<HaltCause, string> = {
  step_timeout: "The step ran out of time",
  workflow_timeout: "The workflow ran out of time",
  run_over: "The run has ended",
  shutdown: "The worker is shutting down",
};

/** A timer any longer overflows, and fires at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Stops one attempt: tells its call to abort, and does not wait for a call that ignores this. */
export class Halt {
  #controller: AbortController | undefined;
  #cause: HaltCause | undefined;
  #stopWaiting: ((cause: HaltCause) => void) | undefined;

  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    this.#abort();
    return this.#controller.signal;
  }

  halt(cause: HaltCause): void {
    this.#cause ??= cause;
    // First, so that the attempt ends for this cause and not for the error that the aborted call throws.
    this.#stopWaiting?.(this.#cause);
    this.#abort();
  }

  /** The work's result, or why it was halted. Work is not begun after a halt. */
  race<Result>(work: () => Promise<Result>): Promise<Result | { kind: "halted"; cause: HaltCause }> {
    return new Promise((resolve, reject) => {
      this.#stopWaiting = (cause) => resolve({ kind: "halted", cause });
      if (this.#cause) this.#stopWaiting(this.#cause);
      else work().then(resolve, reject);
    });
  }

  /** Halts the attempt if the work takes longer than this. */
  within<Result>(limitMs: number, cause: HaltCause, work: () => Promise<Result>): Promise<Result> {
    if (limitMs <= 0) this.halt(cause);
    if (limitMs <= 0 || limitMs > LONGEST_TIMER_MS) return work();
    const timer = setTimeout(() => this.halt(cause), limitMs);
    return work().finally(() => clearTimeout(timer));
  }

  #abort(): void {
    if (!this.#cause || this.#controller?.signal.aborted !== false) return;
    const name = this.#cause.endsWith("timeout") ? "TimeoutError" : "AbortError";
    this.#controller.abort(new DOMException(MESSAGES[this.#cause], name));
  }
}
