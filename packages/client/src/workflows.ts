import { type JsonObject, publishResponse, versionResponse } from "@drover/spec";
import type { Definition } from "./requests.ts";
import { type Connection, fetchJson, fetchOk } from "./transport.ts";

const WORKFLOWS = ["v1", "workflows"];

export function workflowRoutes(connection: Connection) {
  return {
    publish(name: string, version: string, body: (Definition & { published_by?: string }) | JsonObject) {
      const path = [...WORKFLOWS, name, "versions", version];
      return fetchJson(connection, { method: "PUT", path, body }, publishResponse);
    },

    get(name: string, version: string) {
      return fetchJson(connection, { method: "GET", path: [...WORKFLOWS, name, "versions", version] }, versionResponse);
    },

    resolve(name: string, range: string) {
      const path = [...WORKFLOWS, name, "resolve"];
      return fetchJson(connection, { method: "GET", path, query: { range } }, versionResponse);
    },

    async setAlias(name: string, alias: string, version: string): Promise<void> {
      await fetchOk(connection, { method: "POST", path: [...WORKFLOWS, name, "aliases", alias], body: { version } });
    },
  };
}
