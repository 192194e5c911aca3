import type { Budget } from "./budget.ts";

/**
 * Native search can take the text's length times the needle's. So it is given only this much of the needle, and
 * each place that it finds is paid for and checked in full.
 */
const HEAD_CHARS = 16;

export function findFirst(text: string, needle: string, from: number, budget: Budget): number {
  const head = needle.slice(0, HEAD_CHARS);
  let start = Math.min(Math.max(from || 0, 0), text.length);
  for (;;) {
    const at = text.indexOf(head, start);
    budget.scan((at === -1 ? text.length : at) - start);
    if (at === -1 || matchesAt(text, needle, at, budget)) return at;
    start = at + 1;
  }
}

export function findLast(text: string, needle: string, from: number, budget: Budget): number {
  const head = needle.slice(0, HEAD_CHARS);
  let start = Number.isNaN(from) ? text.length : Math.min(Math.max(from, 0), text.length);
  while (start >= 0) {
    const at = text.lastIndexOf(head, start);
    // Backwards, V8 compares at every position.
    budget.scan((start - at) * head.length);
    if (at === -1 || matchesAt(text, needle, at, budget)) return at;
    start = at - 1;
  }
  return -1;
}

function matchesAt(text: string, needle: string, at: number, budget: Budget): boolean {
  budget.work(1);
  budget.scan(needle.length);
  return text.startsWith(needle, at);
}

export function splitText(text: string, separator: string, maxPieces: number, budget: Budget): string[] {
  const pieces: string[] = [];
  const end = separator === "" ? text.length - 1 : text.length;
  for (let start = 0; start <= end && pieces.length < maxPieces;) {
    const found = separator === "" ? start + 1 : findFirst(text, separator, start, budget);
    const stop = found === -1 ? text.length : found;
    budget.allocateItems(1, 0);
    budget.allocateText(stop - start);
    pieces.push(text.slice(start, stop));
    start = stop + separator.length;
  }
  return pieces;
}
