import { DroverError, type Limits } from "@drover/spec";
import { BadRow, refusal } from "./bad-row.ts";
import { countLineEnds, type Block } from "./blocks.ts";
import { NO_DELIMITER, RecordSplitter, type CsvRecord } from "./csv-records.ts";
import { findHeader } from "./find-header.ts";
import { DELIMITERS, spell, type ItemOptions } from "./options.ts";

const HEAD_LINES = 100;
const HEAD_CHARS = 64 * 1024;

/** Excel's way to name the delimiter. */
const SEP_LINE = /^"?sep=([^\n"])"?[,;\t]*\n/i;
const JSON_START = /^\s*(\[\s*)?\{\s*"/;

/** The header and then the rows of a CSV file, a block at a time. `names` are folded, and help to find the header. */
export async function* csvRecords(
  blocks: AsyncGenerator<Block>,
  names: ReadonlySet<string>,
  options: ItemOptions,
  limits: Limits,
): AsyncGenerator<(CsvRecord | BadRow)[]> {
  const head = await readHead(blocks, options.headerLine ?? 1);
  if (head.text.trim() === "") return;
  const { line, delimiter } = await locateTable(head, names, options, limits);

  const splitter = new RecordSplitter(delimiter, line, limits);
  const withFault = (records: CsvRecord[]) => (splitter.fault ? [...records, splitter.fault] : records);
  yield withFault(await splitter.write(startingAt(head, line).text));
  for await (const { text } of blocks) yield withFault(await splitter.write(text));
  yield withFault(await splitter.end());
}

async function readHead(blocks: AsyncGenerator<Block>, firstLine: number): Promise<Block> {
  let text = "";
  for (let lines = 0; lines < HEAD_LINES && text.length < HEAD_CHARS;) {
    const next = await blocks.next();
    if (next.done) break;
    const added = startingAt(next.value, firstLine).text;
    text += added;
    lines += countLineEnds(added);
  }
  return { firstLine, text };
}

async function locateTable(head: Block, names: ReadonlySet<string>, options: ItemOptions, limits: Limits) {
  if (JSON_START.test(head.text) && options.headerLine === undefined) {
    const fix = 'Send it as JSON Lines: with the type "application/x-ndjson", or in a file named *.jsonl.';
    throw refusal(new BadRow(head.firstLine, `This is JSON, not CSV. ${fix}`));
  }
  const declared = SEP_LINE.exec(head.text)?.[1];
  const given = options.delimiter ?? declared;
  const { firstLine, text } = startingAt(head, head.firstLine + (declared === undefined ? 0 : 1));
  // Cut to the same length however the bytes arrived, so that one file is always read in one way.
  const sample = text.slice(0, HEAD_CHARS).split("\n", HEAD_LINES).join("\n");

  const faults: BadRow[] = [];
  const readings = [];
  for (const delimiter of given === undefined ? DELIMITERS : [given]) {
    const splitter = new RecordSplitter(delimiter, firstLine, limits);
    readings.push({ delimiter, records: [...(await splitter.write(sample)), ...(await splitter.end())] });
    if (splitter.fault) faults.push(splitter.fault);
  }
  const found = findHeader(readings, names, options.headerLine !== undefined);
  if (found === undefined) throw faults[0] ? refusal(faults[0]) : noHeader();
  const isOneColumn = found.header.cells.length === 1;
  return { line: found.header.line, delimiter: given ?? (isOneColumn ? NO_DELIMITER : found.delimiter) };
}

function startingAt({ firstLine, text }: Block, line: number): Block {
  let start = 0;
  for (let at = firstLine; at < line && start < text.length; at++) start = text.indexOf("\n", start) + 1;
  return { firstLine: Math.max(firstLine, line), text: text.slice(start) };
}

function noHeader(): DroverError {
  const message = `There is no header in the first ${HEAD_LINES} lines. Give its line number in ${spell("header_line")}.`;
  return new DroverError("InvalidRequest", message);
}
