import { type Client, type Connection, createClient } from "@drover/client";
import { readClientSettings } from "@drover/engine/settings";
import { DroverError } from "@drover/spec";
import { DataFolder } from "./local/data-folder.ts";

/** The API that DROVER_URL names, else the running `drover dev`, else none. */
export async function findApi(): Promise<Connection | undefined> {
  const { url, apiKey, dataDir } = readClientSettings(process.env);
  if (url !== undefined && apiKey !== undefined) return { url, apiKey };
  const dev = await new DataFolder(dataDir).find("dev");
  // The key that `dev` keeps is sent to `dev` and to nobody else.
  if (url === undefined || (dev !== undefined && new URL(url).origin === new URL(dev.url).origin)) return dev;
  throw new DroverError("InvalidSettings", "DROVER_URL is set and DROVER_API_KEY is not. Set both, or neither.");
}

export async function connect(): Promise<Client> {
  const connection = await findApi();
  if (connection !== undefined) return createClient(connection);
  throw new DroverError("Unavailable", "No API was found. Start `drover dev`, or set DROVER_URL and DROVER_API_KEY.");
}
