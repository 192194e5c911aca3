import type { Db, JsonText } from "../tables.ts";

export interface WorkflowVersion {
  name: string;
  version: string;
  schemaHash: string;
  definition: JsonText;
  publishedBy: string | null;
  publishedAt: Date;
}

/** A version is immutable: if it exists, nothing is written. */
export async function insertVersion(db: Db, given: Omit<WorkflowVersion, "publishedAt">): Promise<void> {
  const { name, version, definition, schemaHash, publishedBy } = given;
  await db
    .insertInto("workflow_versions")
    .values({ name, version, definition, schema_hash: schemaHash, published_by: publishedBy })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

export function readVersion(db: Db, name: string, version: string): Promise<WorkflowVersion | undefined> {
  return db
    .selectFrom("workflow_versions")
    .select(["name", "version", "definition", "schema_hash as schemaHash"])
    .select(["published_by as publishedBy", "published_at as publishedAt"])
    .where("name", "=", name)
    .where("version", "=", version)
    .executeTakeFirst();
}
