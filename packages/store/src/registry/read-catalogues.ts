import { sql } from "kysely";
import type { Db } from "../tables.ts";

/** What is published under one name. */
export interface Catalogue {
  versions: string[];
  aliases: Map<string, string>;
}

export async function readCatalogues(db: Db, names: readonly string[]): Promise<Catalogue[]> {
  const { rows } = await sql<{ name: string; versions: string[]; aliases: [string, string][] | null }>`
    select
      name,
      array(select version from workflow_versions where name = wanted.name) as versions,
      (select json_agg(array[alias, version]) from workflow_aliases where name = wanted.name) as aliases
    from unnest(${[...new Set(names)]}::text[]) as wanted (name)
  `.execute(db);
  const found = new Map(rows.map(({ name, versions, aliases }) => [name, { versions, aliases: new Map(aliases) }]));
  return names.map((name) => found.get(name) ?? { versions: [], aliases: new Map() });
}
