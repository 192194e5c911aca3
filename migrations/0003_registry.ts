import { sql, type Kysely } from "kysely";

export async function up(db: Kysely<unknown>): Promise<void> {
  await sql`
    create table workflow_versions (
      name text not null,
      version text not null,
      schema_hash text not null,
      definition text not null,
      published_by text,
      published_at timestamptz not null default now(),
      primary key (name, version)
    );

    create table workflow_aliases (
      name text not null,
      alias text not null,
      version text not null,
      primary key (name, alias),
      foreign key (name, version) references workflow_versions
    );
  `.execute(db);
}
