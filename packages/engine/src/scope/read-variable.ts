import { at, lookUp, type ValueRef, type Values, type Variable } from "@drover/core";
import { parseStored } from "@drover/spec";
import type { JsonText } from "@drover/store";
import { refKey } from "./recall.ts";

export type TextSource = (ref: ValueRef) => Promise<JsonText>;

/** Values are kept as text and parsed at each use, so no reader can change what another sees. */
export async function loadValues(source: TextSource, refs: readonly ValueRef[]): Promise<Values> {
  const loaded = await Promise.all(refs.map(source));
  const texts = new Map(refs.map((ref, place) => [refKey(ref), at(loaded, place)]));
  return (ref) => parseStored(lookUp(texts, refKey(ref)));
}

export async function readVariable<T>(source: TextSource, variable: Variable<T>): Promise<T> {
  return variable.read(await loadValues(source, variable.refs));
}

/** The size of the outputs among `refs`, each counted once. */
export function outputBytes(refs: readonly ValueRef[]): number {
  const sizes = new Map(refs.map((ref) => [refKey(ref), typeof ref === "string" ? 0 : (ref.bytes ?? 0)]));
  return [...sizes.values()].reduce((total, bytes) => total + bytes, 0);
}
