import { hash } from "node:crypto";
import {
  DroverError,
  parseStored,
  readPublishRequest,
  sortedJson,
  type Definition,
  type PublishResponse,
  type VersionResponse,
} from "@drover/spec";
import { insertVersion, readVersion, setAlias } from "@drover/store";
import { LRUCache } from "lru-cache";
import type { Backend } from "../backend/backend.ts";
import { accepted } from "../submit/refusal.ts";
import { runTimestamp } from "../views/run-summary.ts";
import { checkExactVersion, isExactVersion, pickVersion } from "./versions.ts";

/** Workflows by name and version. A version never changes, so it is cached; what a range or alias means is not. */
export class Registry {
  readonly #backend: Backend;
  readonly #versions = new LRUCache<string, VersionResponse>({ max: 1000, maxSize: 16 * 1024 * 1024, ttl: 60_000 });

  constructor(backend: Backend) {
    this.#backend = backend;
  }

  async publish(name: string, version: string, body: unknown): Promise<PublishResponse> {
    const { db, persist, settings } = this.#backend;
    checkExactVersion(version);
    const { definition, publishedBy = null } = accepted(readPublishRequest(body, settings.limits));
    const schemaHash = `sha256:${hash("sha256", sortedJson(definition))}`;
    await persist(() =>
      insertVersion(db, { name, version, schemaHash, publishedBy, definition: JSON.stringify(definition) }),
    );

    const { schema_hash, published_at } = await this.get(name, version);
    if (schema_hash !== schemaHash) {
      const message = `${name}@${version} is already published with other content. Publish this under a new version.`;
      throw new DroverError("VersionConflict", message);
    }
    return { name, version, schema_hash, published_at };
  }

  async get(name: string, version: string): Promise<VersionResponse> {
    const { db, persist } = this.#backend;
    const key = JSON.stringify([name, version]);
    const cached = this.#versions.get(key);
    if (cached) return cached;

    const row = await persist(() => readVersion(db, name, version));
    if (!row) throw notPublished(name, version);
    const published = {
      name,
      version,
      schema_hash: row.schemaHash,
      published_at: runTimestamp(row.publishedAt),
      published_by: row.publishedBy ?? undefined,
      definition: parseStored<Definition>(row.definition),
    };
    this.#versions.set(key, published, { size: row.definition.length });
    return published;
  }

  /** `wanted` is an alias, a version or a range. */
  async resolve(name: string, wanted: string): Promise<VersionResponse> {
    return this.get(name, pickVersion(name, wanted, await this.#backend.store.readCatalogue(name)));
  }

  async point(name: string, alias: string, version: string): Promise<void> {
    const { db, persist } = this.#backend;
    checkExactVersion(version);
    if (isExactVersion(alias)) {
      throw new DroverError(
        "InvalidRequest",
        `The alias "${alias}" is itself a version, which it would hide. Use a word.`,
      );
    }
    if (!(await persist(() => setAlias(db, name, alias, version)))) throw notPublished(name, version);
  }
}

function notPublished(name: string, version: string): DroverError {
  return new DroverError("WorkflowNotFound", `${name}@${version} is not published.`);
}
