import { readFileSync } from "node:fs";
import type { Redis } from "ioredis";

/** Makes Lua files, end to end, a command of the connection, which sends the text again whenever the server has forgotten it. */
export function defineScript(redis: Redis, command: string, numberOfKeys: number, ...files: URL[]): void {
  redis.defineCommand(command, { numberOfKeys, lua: files.map((file) => readFileSync(file, "utf8")).join("\n") });
}
