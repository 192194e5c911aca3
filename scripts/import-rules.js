/** @typedef {{ name: string, folder: string, dependencies: string[], entryPoints: string[] }} Workspace */

/** From the bottom up. A workspace may depend only on those in the layers before its own. */
const LAYERS = [
  ["@drover/spec", "@drover/migrations", "@drover/embedded"],
  ["@drover/core", "@drover/client"],
  ["@drover/store", "@drover/queue", "@drover/agents", "@drover/items"],
  ["@drover/engine"],
  ["@drover/api", "@drover/worker"],
  ["@drover/cli"],
];

const LIBRARIES_WITHOUT_IO = ["acorn", "ajv", "fastest-levenshtein", "lru-cache", "semver", "yaml", "zod"];

/**
 * These do no I/O. Besides workspaces they may import only what is listed here.
 *
 * @type {Record<string, string[]>}
 */
const PURE = {
  "@drover/spec": LIBRARIES_WITHOUT_IO,
  "@drover/core": [...LIBRARIES_WITHOUT_IO, "node:crypto"],
};

/** @param {Workspace} workspace */
export function layeringProblems({ name, folder, dependencies }) {
  const layer = LAYERS.findIndex((names) => names.includes(name));
  if (layer === -1) return [`${folder}/package.json: ${name} has no layer. Give it one in scripts/import-rules.js.`];
  const below = new Set(LAYERS.slice(0, layer).flat());
  return dependencies
    .filter((dependency) => !below.has(dependency))
    .map((dependency) =>
      dependency.startsWith("@drover/")
        ? `${folder}/package.json: ${name} may not depend on ${dependency}, which is not in a layer below it.`
        : `${folder}/package.json: list ${dependency} in the root package.json, from which the bundle is built.`,
    );
}

/**
 * Patterns for the linter's `no-restricted-imports` in one workspace's source.
 *
 * @param {Workspace} workspace
 * @param {readonly Workspace[]} workspaces
 * @param {readonly string[]} libraries The root's runtime dependencies.
 */
export function restrictedImports({ name, folder, dependencies }, workspaces, libraries) {
  const inside = workspaces.flatMap((other) => (dependencies.includes(other.name) ? other.entryPoints : []));
  const pure = PURE[name];
  const outside = (pure ?? [...libraries, "node:*"]).flatMap((library) => [library, `${library}/**`]);
  return [
    {
      regex: String.raw`(^|/)\.\./([^./][^/]*/src|apps|packages|migrations|node_modules|scripts|test)/`,
      message: "Import another workspace by its name, not by a path.",
    },
    {
      // One group for all that is allowed: the linter lets an exception in any group lift the ban of every other.
      group: ["**", ...[".*/**", ...inside, ...outside].map((allowed) => `!${allowed}`)],
      message:
        `Import only the entry points of the workspaces in ${folder}/package.json and, ` +
        (pure
          ? `as ${name} is pure, ${pure.join(", ")}.`
          : "from outside, Node's modules and the dependencies of the root package.json."),
    },
  ];
}
