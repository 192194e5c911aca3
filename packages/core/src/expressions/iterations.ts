import type { IterationName } from "@drover/spec";
import type { Budget } from "./budget.ts";
import { Fault } from "./errors.ts";
import { describeType, type Value } from "./value.ts";

/** `initial` is empty or holds one value, because `reduce` tells an undefined start from none. */
export function iterate(
  receiver: NonNullable<Value>,
  name: IterationName,
  callback: (...args: Value[]) => Value,
  initial: readonly Value[],
  budget: Budget,
): Value {
  if (!Array.isArray(receiver)) throw new Fault(`${describeType(receiver)} has no method \`${name}\``);
  switch (name) {
    case "some":
      return receiver.some(callback);
    case "every":
      return receiver.every(callback);
    case "find":
      return receiver.find(callback);
    case "filter":
      budget.allocateItems(receiver.length);
      return receiver.filter(callback);
    case "map":
      budget.allocateItems(receiver.length);
      return receiver.map(callback);
    case "reduce":
      if (initial.length > 0) return receiver.reduce(callback, initial[0]);
      if (receiver.length === 0) throw new Fault("`reduce` on an empty list needs a starting value");
      return receiver.reduce(callback);
  }
}
