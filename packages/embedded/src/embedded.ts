import { resolve } from "node:path";
import { claimFolder } from "./data-dir.ts";
import { startPostgres } from "./postgres.ts";
import type { ServerOptions } from "./server.ts";
import { startValkey } from "./valkey.ts";

/** Each server is started unless it is switched off. */
export interface EmbeddedOptions extends ServerOptions {
  readonly postgres?: boolean;
  readonly redis?: boolean;
}

export interface Embedded {
  readonly databaseUrl: string | undefined;
  readonly redisUrl: string | undefined;
  readonly stop: () => Promise<void>;
}

export function startEmbedded(
  options: EmbeddedOptions & { postgres?: true; redis?: true },
): Promise<Embedded & { databaseUrl: string; redisUrl: string }>;
export function startEmbedded(
  options: EmbeddedOptions & { postgres?: true },
): Promise<Embedded & { databaseUrl: string }>;
export function startEmbedded(options: EmbeddedOptions & { redis?: true }): Promise<Embedded & { redisUrl: string }>;
export function startEmbedded(options: EmbeddedOptions): Promise<Embedded>;
export async function startEmbedded({ postgres = true, redis = true, ...options }: EmbeddedOptions): Promise<Embedded> {
  // Each server locks its own folder too, but two starts at once could win one each and both fail.
  const release = await claimFolder(resolve(options.dataDir));
  const skipped = Promise.resolve(undefined);
  const starts = [postgres ? startPostgres(options) : skipped, redis ? startValkey(options) : skipped] as const;

  async function stop(): Promise<void> {
    await Promise.allSettled(starts.map(async (start) => (await start)?.stop()));
    release();
  }

  try {
    const [database, valkey] = await Promise.all(starts);
    return { databaseUrl: database?.url, redisUrl: valkey?.url, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
