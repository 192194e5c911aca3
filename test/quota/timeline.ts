type Action = () => unknown;

/** Virtual time, in whole milliseconds. What is due in the same millisecond starts in the order it was planned. */
export class Timeline {
  now: number;
  readonly #due = new Map<number, Action[]>();

  constructor(start: number) {
    this.now = start;
  }

  after(delayMs: number, action: Action): void {
    const at = this.now + Math.max(1, Math.ceil(delayMs));
    const actions = this.#due.get(at);
    if (actions) actions.push(action);
    else this.#due.set(at, [action]);
  }

  async runFor(durationMs: number): Promise<void> {
    for (const end = this.now + durationMs; this.now < end;) {
      const actions = this.#due.get(++this.now);
      if (!actions) continue;
      this.#due.delete(this.now);
      await Promise.all(actions.map((action) => action()));
    }
  }
}

/** Numbers from 0 up to 1, the same for the same seed (a Lehmer generator). */
export function seededRandom(seed: number): () => number {
  const MODULUS = 2 ** 31 - 1;
  let state = ((seed + 1) * 1_234_567_891) % MODULUS;
  return () => (state = (state * 48_271) % MODULUS) / MODULUS;
}
