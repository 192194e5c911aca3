import type { Db } from "../tables.ts";

/** False if that version is not published. */
export async function setAlias(db: Db, name: string, alias: string, version: string): Promise<boolean> {
  const { numInsertedOrUpdatedRows } = await db
    .insertInto("workflow_aliases")
    .columns(["name", "alias", "version"])
    .expression((query) =>
      query
        .selectFrom("workflow_versions")
        .select(["name", query.val(alias).as("alias"), "version"])
        .where("name", "=", name)
        .where("version", "=", version),
    )
    .onConflict((conflict) => conflict.columns(["name", "alias"]).doUpdateSet({ version }))
    .executeTakeFirstOrThrow();
  return numInsertedOrUpdatedRows === 1n;
}
