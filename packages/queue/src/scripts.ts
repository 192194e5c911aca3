import { readFileSync } from "node:fs";
import type { Redis } from "ioredis";

/** Makes a Lua file a command of the connection, which sends its text again whenever the server has forgotten it. */
export function defineScript(redis: Redis, command: string, numberOfKeys: number, file: URL): void {
  redis.defineCommand(command, { numberOfKeys, lua: readFileSync(file, "utf8") });
}
