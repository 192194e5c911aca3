import { isUtf8 } from "node:buffer";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Limits } from "@drover/spec";
import { BadRow, maxRowBytes, refusal, rowTooLarge } from "./bad-row.ts";

/** Whole lines that end in "\n", whatever they ended in before. U+2028 ends none: JSON allows it in a string. */
export interface Block {
  firstLine: number;
  text: string;
}

const LF = 0x0a;
const CR = 0x0d;
const LINE_END = /\r\n?|\n/g;

/** A millisecond or two of work for the stages that follow. Other requests get a turn after each. */
const SLICE_BYTES = 16 * 1024;

export async function* blocksOf(bytes: AsyncIterable<Uint8Array>, limits: Limits): AsyncGenerator<Block> {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  let line = 1;
  let held: Uint8Array[] = [];
  let heldBytes = 0;

  function toBlock(lines: Buffer): Block {
    if (!isUtf8(lines)) throw notUtf8(lines, line);
    const block = { firstLine: line, text: decoder.decode(lines, { stream: true }).replace(LINE_END, "\n") };
    line += countLineEnds(block.text);
    return block;
  }

  for await (const chunk of bytes) {
    for (let start = 0; start < chunk.length; start += SLICE_BYTES) {
      const slice = chunk.subarray(start, start + SLICE_BYTES);
      // A CR at the very end may be the first half of a CRLF.
      const end = Math.max(slice.lastIndexOf(LF), slice.subarray(0, -1).lastIndexOf(CR)) + 1;
      if (end > 0) {
        yield toBlock(Buffer.concat([...held, slice.subarray(0, end)]));
        [held, heldBytes] = [[], 0];
      }
      held.push(slice.subarray(end));
      heldBytes += slice.length - end;
      if (heldBytes > maxRowBytes(limits)) throw refusal(rowTooLarge(line, limits, "Shorten it, or raise the limit."));
      await nextTurn();
    }
  }
  if (heldBytes > 0) yield toBlock(Buffer.concat([...held, Uint8Array.of(LF)]));
}

export function countLineEnds(text: string): number {
  let count = 0;
  for (let at = text.indexOf("\n"); at !== -1; at = text.indexOf("\n", at + 1)) count++;
  return count;
}

function notUtf8(lines: Buffer, firstLine: number): Error {
  const offset = lines
    .toString("latin1")
    .split(LINE_END)
    .findIndex((line) => !isUtf8(Buffer.from(line, "latin1")));
  const fix = 'Save the file with the encoding UTF-8; in a spreadsheet, as "CSV UTF-8".';
  return refusal(new BadRow(firstLine + offset, `This is not UTF-8 text. ${fix}`));
}
