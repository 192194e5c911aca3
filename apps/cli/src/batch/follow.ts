import { type BatchResponse, DroverError } from "@drover/spec";
import { EXIT, type ExitCode } from "../command-error.ts";
import { print, printJson, tell } from "../terminal.ts";
import type { OutFile } from "./out-file.ts";
import { Progress } from "./progress.ts";
import { batchCommand, describeBatch, nextStep, reportOn } from "./report.ts";
import type { Session } from "./session.ts";

/** Shows progress until the batch stops, and then writes what there is. */
export async function follow(
  session: Session,
  id: string,
  out: OutFile | undefined,
  json?: boolean,
): Promise<ExitCode> {
  const { client, isOwn, signal, line } = session;
  const watchAgain = batchCommand("watch", id, ...(out?.words ?? []));
  try {
    const batch = await untilStopped(session, id);
    await out?.write(client, id, signal);
    const report = await reportOn(client, batch);
    if (json) printJson(report);
    else print(describeBatch(report));
    if (out) tell(`The results${batch.status === "Completed" ? "" : " so far"} are in ${out.name}.`);

    const approve = `${isOwn ? "Start `drover dev`, answer" : "Answer"} the approvals, and then: ${watchAgain}`;
    const advice = batch.status === "Running" ? approve : nextStep(batch, out?.words ?? ["--wait"]);
    if (advice !== undefined) tell(advice);
    if (batch.counts.completed === batch.total) return EXIT.ok;
    return batch.status === "Paused" || batch.status === "Running" ? EXIT.paused : EXIT.failed;
  } catch (error) {
    line.clear();
    if (error instanceof DroverError && error.code === "BatchNotFound") throw error;
    const fate = isOwn
      ? "The batch is saved, and its work stops until you re-attach"
      : "The batch goes on without this command";
    tell(`Detached. ${fate}.\nTo re-attach: ${watchAgain}`);
    throw error;
  }
}

async function untilStopped({ client, signal, line }: Session, id: string): Promise<BatchResponse> {
  const progress = new Progress();
  function hasStopped(batch: BatchResponse): boolean {
    const { text, ...more } = progress.describe(batch, performance.now());
    line.show(text, more);
    const { pending, running } = batch.counts;
    // What is left of a running batch then waits for people.
    return batch.status !== "Running" || pending + running === 0;
  }
  function onOutage({ message }: DroverError): void {
    line.clear();
    tell(`${message} Still waiting.`);
  }
  return client.batches.watch(id, hasStopped, { signal, onOutage }).finally(() => line.clear());
}
