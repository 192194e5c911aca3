import { checkJson, isJsonObject, quote, type JsonObject, type Limits } from "@drover/spec";
import { LRUCache } from "lru-cache";
import { roundedNumberIn } from "../rounded-number.ts";
import { fold } from "../sheet.ts";
import { BadRow } from "./bad-row.ts";
import type { Block } from "./blocks.ts";
import { layOut, type Layout, type Wanted } from "./layout.ts";
import type { Row } from "./row.ts";

const ONE_PER_LINE = 'Write each item as one object on one line, such as {"id": "1", "input": "..."}.';

/** A line's keys are its columns, except that an object under `state` is state as it stands. */
export async function* jsonlRows(
  blocks: AsyncIterable<Block>,
  wanted: Wanted,
  limits: Limits,
): AsyncGenerator<(Row | BadRow)[]> {
  const layouts = new LRUCache<string, Layout>({
    max: 100,
    maxSize: 1024 * 1024,
    sizeCalculation: (_, key) => key.length,
  });

  function toRow(line: number, text: string): Row | BadRow {
    const object = parseLine(line, text, limits);
    if (object instanceof BadRow) return object;
    const stateKey = Object.keys(object).find((key) => isJsonObject(object[key]) && fold(key) === "state");
    const state = stateKey === undefined ? undefined : object[stateKey];
    const headers = Object.keys(object).filter((key) => key !== stateKey);

    const shape = JSON.stringify(headers);
    const layout = layouts.get(shape) ?? layOut(line, headers, wanted);
    if (layout instanceof BadRow) return layout;
    layouts.set(shape, layout);
    return { line, layout, cells: headers.map((key) => object[key]), state: isJsonObject(state) ? state : undefined };
  }

  for await (const { firstLine, text } of blocks) {
    yield text.split("\n").flatMap((line, offset) => (/\S/.test(line) ? [toRow(firstLine + offset, line.trim())] : []));
  }
}

function parseLine(line: number, text: string, limits: Limits): JsonObject | BadRow {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    return new BadRow(line, `This is not JSON: ${error instanceof Error ? error.message : ""}. ${ONE_PER_LINE}`);
  }
  if (!isJsonObject(value)) return new BadRow(line, `This is not an object. ${ONE_PER_LINE}`);
  const problem = checkJson(value, limits);
  if (problem !== undefined) return new BadRow(line, `At ${quote(problem.path)}: ${problem.message}`);
  const rounded = roundedNumberIn(text);
  if (rounded !== undefined)
    return new BadRow(line, `The number ${quote(rounded)} would lose digits. Write it as a string.`);
  return Object.keys(value).length > 0 ? value : new BadRow(line, `This object is empty. ${ONE_PER_LINE}`);
}
