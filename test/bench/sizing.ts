export interface Batch {
  runs: number;
  seconds: number;
}

const MIN_RUNS = 10;
const MAX_RUNS = 1_000_000;
const MAX_GROWTH = 8;
const MAX_TRIES = 5;
const TOLERANCE = 1.25;

export function lastsAbout({ seconds }: Batch, wantedSeconds: number): boolean {
  return seconds >= wantedSeconds / TOLERANCE && seconds <= wantedSeconds * TOLERANCE;
}

/**
 * Warms up, and then times batches until one lasts about as long as wanted. A rate from a cold or small batch
 * understates that of a warm or full one, so a size worked out from it cannot be trusted until it has been tried.
 */
export async function batchOfLength<Timed extends Batch>(
  wantedSeconds: number,
  time: (runs: number) => Promise<Timed>,
): Promise<Timed> {
  // The first batch pays for connections and compilation, and does not count as warm-up.
  let last = await time(MIN_RUNS);
  for (let warmSeconds = 0; warmSeconds < (wantedSeconds * 2) / 3; warmSeconds += last.seconds) {
    last = await time(resize(last, wantedSeconds / 2));
  }
  for (let tries = 1; ; tries++) {
    last = await time(resize(last, wantedSeconds));
    if (lastsAbout(last, wantedSeconds) || tries === MAX_TRIES || resize(last, wantedSeconds) === last.runs)
      return last;
  }
}

function resize({ runs, seconds }: Batch, wantedSeconds: number): number {
  const scaled = Math.ceil(runs * Math.min(MAX_GROWTH, wantedSeconds / seconds));
  return Math.min(MAX_RUNS, Math.max(MIN_RUNS, scaled));
}
