import type { Problem } from "../errors.ts";
import { problemAt } from "../place.ts";
import { quote, suggest } from "../wording.ts";
import type { Name } from "./outline.ts";

export function* danglingNames(names: Name[], known: ReadonlySet<string>, noun: string): Iterable<Problem> {
  for (const name of names) {
    if (name === undefined || known.has(name.value)) continue;
    const fix = suggest(name.value, known, `Add that ${noun}, or name one that exists.`);
    yield problemAt(name, `No ${noun} has the id ${quote(name.value)}. ${fix}`);
  }
}

export function* repeatedNames(names: Iterable<Name>, fix: string): Iterable<Problem> {
  const firstPaths = new Map<string, string>();
  for (const name of names) {
    if (name === undefined) continue;
    const firstPath = firstPaths.get(name.value);
    if (firstPath === undefined) firstPaths.set(name.value, name.path);
    else yield problemAt(name, `${quote(name.value)} is already used at ${firstPath}. ${fix}`);
  }
}
