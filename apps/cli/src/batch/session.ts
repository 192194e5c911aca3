import { type Client, type Connection, createClient } from "@drover/client";
import { Agent } from "undici";
import { EXIT, type ExitCode } from "../command-error.ts";
import { withApi } from "../local/with-api.ts";
import { stopSignal } from "../process/stop-signal.ts";
import { keepHeapTight } from "../process/tight-heap.ts";
import { StatusLine } from "./status-line.ts";

export interface Session {
  client: Client;
  /** The stack is this command's own, so nothing runs once it has ended. */
  isOwn: boolean;
  signal: AbortSignal;
  line: StatusLine;
}

/** Storing or exporting ten million items takes longer than the five minutes for which fetch waits by default. */
const SILENCE_MS = 60 * 60_000;

export async function inSession(
  purpose: "batch" | "errand",
  use: (session: Session) => Promise<ExitCode>,
): Promise<ExitCode> {
  keepHeapTight();
  const signal = stopSignal();
  try {
    return await withApi(purpose, signal, async (connection, isOwn) => {
      signal.throwIfAborted();
      const line = new StatusLine();
      return use({ client: patientClient(connection), isOwn, signal, line }).finally(() => line.clear());
    });
  } catch (error) {
    if (signal.aborted) return EXIT.interrupted;
    throw error;
  }
}

function patientClient(connection: Connection): Client {
  const patience: object = { dispatcher: new Agent({ headersTimeout: SILENCE_MS, bodyTimeout: SILENCE_MS }) };
  return createClient({ ...connection, fetch: (url, init) => fetch(url, { ...init, ...patience }) });
}
