import { hash } from "node:crypto";
import { DroverError, sortedJson } from "@drover/spec";
import type { Idempotency } from "@drover/store";

export interface Submission {
  /** The API key that it came with. */
  keyId: string;
  idempotencyKey: string | undefined;
  body: unknown;
}

export interface Submitted<Receipt> {
  receipt: Receipt;
  /** Its idempotency key had been used for the same body, and the receipt is that of the first time. */
  isRepeat: boolean;
}

/** Call it only once the body has passed validation, which bounds its depth. */
export function idempotencyOf({ idempotencyKey: key, body }: Submission): Idempotency | undefined {
  return key === undefined ? undefined : { key, requestHash: hash("sha256", sortedJson(body), "base64url") };
}

export function checkSameRequest({ key, requestHash }: Idempotency, first: { requestHash: string | null }): void {
  if (first.requestHash === requestHash) return;
  const message = `The idempotency key "${key}" was used with a different body. Send the same body, or use a new key.`;
  throw new DroverError("IdempotencyConflict", message);
}
