export type ItemFormat = "csv" | "jsonl";

export const DELIMITERS = [",", ";", "\t", "|"] as const;
export type Delimiter = (typeof DELIMITERS)[number];

/** How to read an item file, where it does not speak for itself. */
export interface ItemOptions {
  idColumn?: string;
  inputColumn?: string;
  inputTemplate?: string;
  delimiter?: Delimiter;
  headerLine?: number;
}

/** An option in a message, which may be read by a caller of the API or by a user of the command. */
export function spell(option: "id_column" | "input_column" | "input_template" | "delimiter" | "header_line"): string {
  return `${option} (--${option.replace("_", "-")})`;
}
