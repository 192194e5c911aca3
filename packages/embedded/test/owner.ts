// Owns a data folder until it gets SIGINT, or throws when it reads anything.
import { Client } from "pg";
import { startEmbedded } from "../src/index.ts";

const report = (value) => process.stdout.write(`${JSON.stringify(value)}\n`);
const { databaseUrl, redisUrl, stop } = await startEmbedded({ dataDir: process.argv[2] });

async function drain() {
  const client = new Client(databaseUrl);
  await client.connect();
  report((await client.query("select 'drained' as state, pg_sleep(0.2)")).rows[0].state);
  await client.end();
  await stop();
  process.stdin.destroy();
}

process.once("SIGINT", () => void drain());
process.stdin.once("data", () => {
  throw new Error("Nobody catches this");
});
report({ databaseUrl, redisUrl });
