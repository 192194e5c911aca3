import { fold, type Column } from "../sheet.ts";

/**
 * The original headers stay as they are, and an added one gives way: an output's field becomes `output.NAME`, and the
 * others `run_NAME`. No field is called `id` or `input`, which would be taken as such if the file were read as items.
 */
export function headersOf(columns: readonly Column[], fields: readonly string[], hasOutput: boolean): string[] {
  const original = columns.map(({ header }) => header);
  const taken = new Set(["", "id", "input"]);

  function claim(name: string, otherwise: string): string {
    let free = taken.has(fold(name)) ? otherwise : name;
    for (let count = 2; taken.has(fold(free)); count++) free = `${otherwise}_${count}`;
    taken.add(fold(free));
    return free;
  }

  // Items from JSON may have a state key `id` beside their id.
  const seen = new Set(columns.flatMap((column) => (column.in === "state" ? [] : [column.header])));
  for (const header of original) taken.add(fold(header));
  const own = columns.map(({ header, in: part }) =>
    part === "state" && seen.has(header) ? claim(header, `state.${header}`) : header,
  );
  const last = [...(hasOutput ? ["output"] : []), "status", "error"].map((name) => claim(name, `run_${name}`));
  return [...own, ...fields.map((field) => claim(field, `output.${field}`)), ...last];
}

export function endsLikeResults(headers: readonly string[]): boolean {
  return /^(status|run_status(_\d+)?),(error|run_error(_\d+)?)$/.test(headers.slice(-2).join());
}
