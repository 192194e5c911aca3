import { announceWorker, wakeDueRuns } from "@drover/store";
import { pollMs, RUNS_PENDING, type Backend } from "../backend/backend.ts";
import { Duty } from "./duty.ts";

const WOKEN_AT_ONCE = 5000;

/** Keeps this worker counted in the fleet's capacity, and wakes parked runs whose time has come. */
export async function startHeartbeat(backend: Backend): Promise<{ stop: () => Promise<void> }> {
  const { db, persist, signals, settings, log, processId: id } = backend;
  const announce = () => persist(() => announceWorker(db, id, settings.concurrency, settings.leaseMs));

  const duty = new Duty("The heartbeat", log, async () => {
    await announce();
    const woken = await persist(() => wakeDueRuns(db, Date.now(), WOKEN_AT_ONCE));
    if (woken > 0) signals.send(RUNS_PENDING);
    if (woken === WOKEN_AT_ONCE) duty.request();
  });

  await announce();
  const timer = setInterval(duty.request, pollMs(settings));
  return {
    async stop() {
      clearInterval(timer);
      await duty.stop();
      // It offers no more slots, but the calls that it is finishing must not be taken for lost.
      await announceWorker(db, id, 0, settings.shutdownGraceMs + settings.leaseMs);
    },
  };
}
