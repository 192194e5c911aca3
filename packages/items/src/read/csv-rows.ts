import type { Limits } from "@drover/spec";
import { undefuse } from "../formulas.ts";
import { fold, type Sheet } from "../sheet.ts";
import { endsLikeResults } from "../write/headers.ts";
import { BadRow, refusal } from "./bad-row.ts";
import type { Block } from "./blocks.ts";
import type { CsvRecord } from "./csv-records.ts";
import { csvRecords } from "./csv-table.ts";
import { layOut, namesIn, type Wanted } from "./layout.ts";
import type { ItemOptions } from "./options.ts";
import type { Row } from "./row.ts";

export async function* csvRows(
  blocks: AsyncGenerator<Block>,
  wanted: Wanted,
  { options, limits, corrects }: { options: ItemOptions; limits: Limits; corrects?: Sheet },
): AsyncGenerator<(Row | BadRow)[]> {
  let toRow: ReturnType<typeof rowsUnder> | undefined;
  for await (const records of csvRecords(blocks, namesIn(wanted), options, limits)) {
    const rows: (Row | BadRow)[] = [];
    for (const record of records) {
      if (record instanceof BadRow) rows.push(record);
      else if (toRow) rows.push(toRow(record));
      else toRow = rowsUnder(record, wanted, corrects);
    }
    yield rows;
  }
}

function rowsUnder(header: CsvRecord, wanted: Wanted, corrects: Sheet | undefined) {
  const headers = header.cells.slice(0, header.width);
  if (headers.some((name) => name.includes("\0"))) {
    throw refusal(new BadRow(header.line, "This is not UTF-8 text. Save the file with the encoding UTF-8."));
  }
  const isResults = endsLikeResults(headers);
  const names = isResults ? headers.map(undefuse) : headers;
  const layout = layOut(header.line, names, wanted, isResults && corrects ? addedTo(corrects, names) : undefined);
  if (layout instanceof BadRow) throw refusal(layout);

  return ({ line, cells, width }: CsvRecord): Row | BadRow => {
    if (width > headers.length || cells.length < headers.length) {
      const [count, fix] =
        width > headers.length
          ? [width, "Put quotes around a cell that holds the delimiter, or give every column a name."]
          : [cells.length, "Add the missing cells, or remove the row if it is no item."];
      const counted = `${count} ${count === 1 ? "cell" : "cells"}`;
      return new BadRow(
        line,
        `This row has ${counted}, and the header on line ${header.line} has ${headers.length}. ${fix}`,
      );
    }
    if (headers.length > 1 && headers.every((name, place) => name === cells[place])) {
      return new BadRow(line, "This row repeats the header. Remove it.");
    }
    // An empty cell under no heading is a margin, not a value.
    const values = cells.map((cell, place) => (cell === "" && !headers[place] ? undefined : cell));
    return { line, layout, cells: isResults ? values.map((cell) => cell && undefuse(cell)) : values };
  };
}

/** Corrections are often made in the results file. Its outputs, statuses and errors must not reach the new runs. */
function addedTo({ columns }: Sheet, headers: string[]): Set<number> {
  const original = new Set(columns.map(({ header }) => fold(header)));
  return new Set(headers.flatMap((header, place) => (original.has(fold(header)) ? [] : [place])));
}
