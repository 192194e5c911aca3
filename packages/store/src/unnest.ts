import { sql, type RawBuilder } from "kysely";

type ColumnType = "uuid" | "text" | "integer" | "float8" | "boolean" | "json";
export type Columns<Row> = Record<
  string,
  readonly [type: ColumnType, value: (row: Row) => string | number | boolean | null | undefined]
>;

/**
 * A group of rows as a table to select from, with one array parameter per column, so the statement's text is the same
 * for a group of any size. Its extra column `place` is the row's index in `rows`.
 */
export function unnest<Row>(alias: string, rows: readonly Row[], columns: Columns<Row>): RawBuilder<unknown> {
  const arrays = Object.values(columns).map(([type, value]) => sql`${rows.map(value)}::${sql.raw(type)}[]`);
  const names = sql.raw(Object.keys(columns).join(", "));
  return sql`(
    select ${names}, ordinal::integer - 1 as place
    from unnest(${sql.join(arrays)}) with ordinality as given (${names}, ordinal)
  ) as ${sql.raw(alias)}`;
}

/** Puts each row that a statement gave at the `place` of the request that it answers. */
export function byPlace<Row extends { place: number }>(count: number, rows: readonly Row[]): Row[][] {
  const answers = Array.from({ length: count }, (): Row[] => []);
  for (const row of rows) answers[row.place]?.push(row);
  return answers;
}

export function fromEpochMs(column: string): RawBuilder<Date> {
  return sql`to_timestamp(${sql.ref(column)} / 1000)`;
}

export function toEpochMs(column: string): RawBuilder<number> {
  return sql`round(date_part('epoch', ${sql.ref(column)}) * 1000)`;
}
