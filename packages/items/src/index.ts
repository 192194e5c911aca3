export { sheetOfItems, type Sheet } from "./sheet.ts";
export { needsOf } from "./read/needs.ts";
export { DELIMITERS, type Delimiter, type ItemFormat, type ItemOptions } from "./read/options.ts";
export { readItems, type ItemSource } from "./read/read-items.ts";
export type { Item } from "./read/to-item.ts";
export { readCorrections } from "./read/read-corrections.ts";
export { Spool } from "./spool.ts";
export { resultsAsCsv } from "./write/results-csv.ts";
