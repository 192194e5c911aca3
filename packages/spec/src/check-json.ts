import type { Problem } from "./errors.ts";
import { settingOf, type Limits } from "./limits.ts";
import { pointer } from "./pointer.ts";

/** A list or object that is being walked. `next` is the position of the child to visit after the current one. */
interface Level {
  container: object;
  children: unknown[];
  next: number;
}

/**
 * Finds the first place where `value` is nested too deep or is not JSON. It does not recurse, so it is safe on any
 * value, even a cyclic one, and recursive code is safe on a value that has passed. `path` is the pointer of `value`.
 */
export function checkJson(value: unknown, limits: Limits, path = ""): Problem | undefined {
  const levels: Level[] = [];
  const here = (message: string): Problem => ({ path: path + pointer(...levels.map(currentKey)), message });

  for (let current = value; ;) {
    if (isContainer(current)) {
      if (levels.length === limits.maxJsonDepth) {
        return here(`This is nested deeper than ${settingOf(limits, "maxJsonDepth")}. Flatten it, or raise the limit.`);
      }
      levels.push({ container: current, children: Array.isArray(current) ? current : Object.values(current), next: 0 });
    } else if (typeof current === "number") {
      if (!Number.isFinite(current)) return here(`JSON cannot hold ${current}. Use a finite number, or a string.`);
    } else if (!isScalarOrAbsent(current)) {
      return here("This is not JSON. Use a string, a number, a boolean, null, a list or a plain object.");
    }

    let level = levels.at(-1);
    while (level !== undefined && level.next === level.children.length) {
      levels.pop();
      level = levels.at(-1);
    }
    if (level === undefined) return undefined;
    current = level.children[level.next++];
  }
}

function isContainer(value: unknown): value is object {
  if (typeof value !== "object" || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null || Array.isArray(value);
}

function isScalarOrAbsent(value: unknown): boolean {
  return typeof value === "string" || typeof value === "boolean" || value === null || value === undefined;
}

function currentKey({ container, next }: Level): string | number {
  return Array.isArray(container) ? next - 1 : (Object.keys(container)[next - 1] ?? "");
}
