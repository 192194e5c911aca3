import { randomFillSync, randomInt } from "node:crypto";
import { v7 } from "uuid";

const POOL_IDS = 256;
const ID_BYTES = 16;

/** Ascending, time-ordered ids for the runs of one batch. `v7()` alone asks the system for random bytes every time. */
export function runIds(): () => string {
  const pool = new Uint8Array(POOL_IDS * ID_BYTES);
  const firstSeq = randomInt(2 ** 30);
  let [count, msecs] = [0, 0];
  return () => {
    const start = (count % POOL_IDS) * ID_BYTES;
    if (start === 0) {
      randomFillSync(pool);
      msecs = Math.max(msecs, Date.now());
    }
    return v7({ msecs, seq: firstSeq + count++, random: pool.subarray(start, start + ID_BYTES) });
  };
}
