import type { MethodName } from "@drover/spec";
import type { Budget } from "./budget.ts";
import { Fault } from "./errors.ts";
import { findFirst, findLast, splitText } from "./text-search.ts";
import { describeType, joinList, joinTexts, toNumber, toOptionalNumber, toText, type Value } from "./value.ts";

type Method<Receiver> = (receiver: Receiver, args: readonly Value[], budget: Budget) => Value;

/** `toString` and `valueOf` are left out, because every table would inherit them from Object. */
type Methods<Receiver> = Partial<Record<Exclude<MethodName, "toString" | "valueOf">, Method<Receiver>>>;

const TEXT_METHODS: Methods<string> = {
  includes: (text, [needle, from], b) => findFirst(text, toText(needle, b), toNumber(from, b), b) !== -1,
  indexOf: (text, [needle, from], b) => findFirst(text, toText(needle, b), toNumber(from, b), b),
  lastIndexOf: (text, [needle, from], b) => findLast(text, toText(needle, b), toNumber(from, b), b),
  startsWith: (text, [needle, from], b) => text.startsWith(toText(needle, b), toNumber(from, b)),
  endsWith: (text, [needle, end], b) => text.endsWith(toText(needle, b), toOptionalNumber(end, b)),
  toLowerCase: rewriting((text) => text.toLowerCase()),
  toUpperCase: rewriting((text) => text.toUpperCase()),
  trim: rewriting((text) => text.trim()),
  trimStart: rewriting((text) => text.trimStart()),
  trimEnd: rewriting((text) => text.trimEnd()),
  slice: (text, [start, end], b) => paidFor(text.slice(toNumber(start, b), toOptionalNumber(end, b)), b),
  substring: (text, [start, end], b) => paidFor(text.substring(toNumber(start, b), toOptionalNumber(end, b)), b),
  charAt: (text, [index], b) => text.charAt(toNumber(index, b)),
  at: (text, [index], b) => text.at(toNumber(index, b)),
  concat: (text, args, b) => joinTexts([text, ...args.map((arg) => toText(arg, b))], "", b),
  padStart: padding((text, length, filler) => text.padStart(length, filler)),
  padEnd: padding((text, length, filler) => text.padEnd(length, filler)),
  split(text, [separator, limit], b) {
    const maxPieces = (toOptionalNumber(limit, b) ?? -1) >>> 0;
    b.allocateItems(1);
    return separator === undefined ? [text].slice(0, maxPieces) : splitText(text, toText(separator, b), maxPieces, b);
  },
};

const LIST_METHODS: Methods<Value[]> = {
  includes: searching((list, item, from) => list.includes(item, from)),
  indexOf: searching((list, item, from) => list.indexOf(item, from)),
  lastIndexOf: searching((list, item, from) => list.lastIndexOf(item, from ?? Infinity)),
  at: (list, [index], b) => list.at(toNumber(index, b)),
  join: (list, [separator = ","], b) => joinList(list, toText(separator, b), b),
  slice(list, [start, end], b) {
    const part = list.slice(toNumber(start, b), toOptionalNumber(end, b));
    b.allocateItems(part.length);
    return part;
  },
  concat(list, args, b) {
    b.allocateItems(args.reduce<number>((items, arg) => items + (Array.isArray(arg) ? arg.length : 1), list.length));
    return list.concat(...args);
  },
};

const NUMBER_METHODS: Methods<number> = {
  toFixed: formatting("toFixed", "0 to 100 digits"),
  toPrecision: formatting("toPrecision", "1 to 100 digits"),
};

const numberToString = formatting("toString", "a radix from 2 to 36");

export function callMethod(receiver: NonNullable<Value>, name: MethodName, args: readonly Value[], b: Budget): Value {
  if (name === "valueOf") return receiver;
  if (name === "toString") {
    return typeof receiver === "number" ? numberToString(receiver, args, b) : toText(receiver, b);
  }
  if (typeof receiver === "string" && TEXT_METHODS[name]) return TEXT_METHODS[name](receiver, args, b);
  if (Array.isArray(receiver) && LIST_METHODS[name]) return LIST_METHODS[name](receiver, args, b);
  if (typeof receiver === "number" && NUMBER_METHODS[name]) return NUMBER_METHODS[name](receiver, args, b);
  throw new Fault(`${describeType(receiver)} has no method \`${name}\``);
}

function paidFor(text: string, budget: Budget): string {
  budget.allocateText(text.length);
  return text;
}

function rewriting(rewrite: (text: string) => string): Method<string> {
  return (text, _args, budget) => {
    budget.scan(text.length);
    return paidFor(rewrite(text), budget);
  };
}

function padding(pad: (text: string, length: number, filler: string) => string): Method<string> {
  return (text, [wanted, filler = " "], budget) => {
    const length = toNumber(wanted, budget);
    const fillerText = toText(filler, budget);
    if (length > text.length && fillerText !== "") budget.allocateText(length);
    return pad(text, length, fillerText);
  };
}

function searching(search: (list: Value[], item: Value, from: number | undefined) => Value): Method<Value[]> {
  return (list, args, budget) => {
    const [item, from] = args;
    // Comparing two texts of one length may read all of both, though faster than a search does.
    budget.scan(list.length * (2 + (typeof item === "string" ? item.length / 4 : 0)));
    return search(list, item, args.length > 1 ? toNumber(from, budget) : undefined);
  };
}

function formatting(name: "toFixed" | "toPrecision" | "toString", range: string): Method<number> {
  return (number, [argument], budget) => {
    const setting = toOptionalNumber(argument, budget);
    let text: string;
    try {
      text = number[name](setting);
    } catch {
      throw new Fault(`\`${name}\` takes ${range}`);
    }
    // Digits come from long division, far more slowly than characters are copied.
    budget.work(4 * text.length);
    return paidFor(text, budget);
  };
}
