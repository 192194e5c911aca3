import type { Logger } from "../backend/log.ts";

/** Background work that is done one round at a time, however often it is asked for. A round that fails is logged. */
export class Duty {
  readonly #round: () => Promise<void>;
  #running: Promise<void> | undefined;
  #wanted = false;
  #stopped = false;

  constructor(name: string, log: Logger, round: () => Promise<void>) {
    this.#round = () =>
      round().catch((error: unknown) => {
        if (!this.#stopped) log.error({ err: error }, `${name} failed`);
      });
  }

  /** Starts a round now, or as soon as the present one ends. */
  readonly request = (): void => {
    this.#wanted = true;
    if (!this.#stopped) this.#running ??= Promise.resolve().then(() => this.#run());
  };

  /** Resolves when the present round has ended. */
  async stop(): Promise<void> {
    this.#stopped = true;
    await this.#running;
  }

  async #run(): Promise<void> {
    while (this.#wanted && !this.#stopped) {
      this.#wanted = false;
      await this.#round();
    }
    this.#running = undefined;
  }
}
