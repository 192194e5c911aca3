import type { Redis } from "ioredis";
import { isConnected, PREFIX, type ErrorListener } from "./connect.ts";

const CHANNEL = `${PREFIX}:signals`;

/**
 * Tells other processes to look at Postgres now. A signal names a topic and says nothing more, and it may be lost:
 * whoever listens also looks on a timer.
 */
export class Signals {
  readonly #publisher: Redis;
  readonly #subscriber: Redis;
  readonly #onError: ErrorListener;
  readonly #listeners = new Map<string, Set<() => void>>();
  readonly #timer: NodeJS.Timeout;
  #unsent = new Set<string>();

  constructor(redis: Redis, pollMs: number, onError: ErrorListener) {
    this.#publisher = redis;
    this.#onError = onError;
    this.#subscriber = redis.duplicate().on("error", onError);
    this.#subscriber.on("message", (_, topics) => this.#deliver(topics.split(" ")));
    this.#subscriber.subscribe(CHANNEL).catch(onError);
    this.#timer = setInterval(() => this.#poll(), pollMs);
  }

  /** Calls `listener` at each signal on `topic`, and at each poll. Returns the way to stop. */
  listen(topic: string, listener: () => void): () => void {
    const listeners = this.#listeners.get(topic) ?? new Set();
    this.#listeners.set(topic, listeners.add(listener));
    return () => {
      if (listeners.delete(listener) && listeners.size === 0) this.#listeners.delete(topic);
    };
  }

  send(topic: string): void {
    if (this.#unsent.size === 0) setImmediate(() => this.#flush());
    this.#unsent.add(topic);
  }

  close(): void {
    clearInterval(this.#timer);
    this.#subscriber.disconnect();
  }

  #poll(): void {
    // A connection that only listens would never learn that the network has gone silent under it.
    if (isConnected(this.#subscriber)) this.#subscriber.ping().catch(this.#onError);
    this.#deliver([...this.#listeners.keys()]);
  }

  #flush(): void {
    const topics = [...this.#unsent].join(" ");
    this.#unsent = new Set();
    if (isConnected(this.#publisher)) this.#publisher.publish(CHANNEL, topics).catch(this.#onError);
  }

  #deliver(topics: string[]): void {
    for (const topic of topics) for (const listener of this.#listeners.get(topic) ?? []) listener();
  }
}
