import { DroverError } from "@drover/spec";

/** Waits for the client, and no longer than `idleMs`. Time that the API itself takes between reads is not counted. */
export async function awaitClient<Result>(next: Promise<Result>, idleMs: number): Promise<Result> {
  let timer: NodeJS.Timeout | undefined;
  const stalled = new Promise<never>((_, reject) => {
    timer = setTimeout(() => {
      const limit = `DROVER_UPLOAD_IDLE_SECONDS=${idleMs / 1000}`;
      reject(new DroverError("UploadStalled", `Nothing arrived for ${limit}, so nothing was stored. Send it again.`));
    }, idleMs);
  });
  try {
    return await Promise.race([next.catch(throwBrokenOff), stalled]);
  } finally {
    clearTimeout(timer);
  }
}

export interface Bounds {
  idleMs: number;
  maxBytes: number;
  /** The variable that sets `maxBytes`. */
  setting: string;
}

/** It leaves `chunks` open: destroying a request that is refused half-way would take the answer with it. */
export async function* bounded(
  chunks: AsyncIterator<Uint8Array>,
  { idleMs, maxBytes, setting }: Bounds,
): AsyncGenerator<Uint8Array> {
  for (let bytes = 0; ;) {
    const next = await awaitClient(chunks.next(), idleMs);
    if (next.done) return;
    bytes += next.value.length;
    if (bytes > maxBytes) {
      throw new DroverError(
        "LimitExceeded",
        `More was sent than ${setting}=${maxBytes}. Send less, or raise the limit.`,
      );
    }
    yield next.value;
  }
}

function throwBrokenOff(cause: unknown): never {
  const reason = cause instanceof Error ? cause.message : "";
  throw new DroverError("InvalidRequest", `The upload is broken (${reason}), so nothing was stored.`, [], { cause });
}
