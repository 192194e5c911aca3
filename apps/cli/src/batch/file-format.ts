import { extname } from "node:path";
import { CommandError, EXIT } from "../command-error.ts";

export type FileFormat = "csv" | "jsonl";

/** Undefined where the name does not say. */
export function formatOfName(file: string): FileFormat | undefined {
  const extension = extname(file).toLowerCase();
  if (/^\.(xls[xmb]?|ods|numbers)$/.test(extension)) {
    const fix = 'Use a *.csv file, which a spreadsheet opens, and saves as "CSV UTF-8".';
    throw new CommandError(EXIT.invalid, `${file}: Drover does not read or write workbooks. ${fix}`);
  }
  if (/^\.[ct]sv$/.test(extension)) return "csv";
  return /^\.(jsonl?|ndjson)$/.test(extension) ? "jsonl" : undefined;
}
