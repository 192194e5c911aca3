import { stateOf } from "@drover/core";
import { checkJson, DroverError, settingOf, type Json, type Limits } from "@drover/spec";
import type { JsonText } from "@drover/store";
import type { Scope } from "../scope/scope.ts";

export function encode(value: Json, limits: Limits): { output: JsonText; outputBytes: number } {
  if (checkJson(value, limits)) {
    throw new DroverError("LimitExceeded", `Its output is nested deeper than ${settingOf(limits, "maxJsonDepth")}`);
  }
  const output = JSON.stringify(value);
  const outputBytes = Buffer.byteLength(output);
  checkSize("Its output", typeof value === "string" ? Buffer.byteLength(value) : outputBytes, limits);
  return { output, outputBytes };
}

export async function checkStateSize(after: Scope, limits: Limits): Promise<void> {
  const { before, own } = after.viewpoint;
  if (!own || own.after.writes === before.writes) return;
  // The state is no larger than the values that it is made of, so it is put together only if they are too large.
  const initialBytes = Buffer.byteLength(await after.text("state"));
  const atMost = own.after.writes.reduce((bytes, { source }) => bytes + source.outputBytes, initialBytes);
  if (atMost <= limits.maxValueBytes) return;
  checkSize(
    "The state with its output",
    Buffer.byteLength(JSON.stringify(await after.read(stateOf(own.after)))),
    limits,
  );
}

function checkSize(what: string, bytes: number, limits: Limits): void {
  if (bytes <= limits.maxValueBytes) return;
  throw new DroverError("LimitExceeded", `${what} is ${bytes} bytes, more than ${settingOf(limits, "maxValueBytes")}`);
}
