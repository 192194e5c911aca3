import { DELIMITERS, type ItemOptions } from "@drover/items";
import { DroverError, isJsonObject } from "@drover/spec";
import { z } from "zod";
import { name } from "../routes/common.ts";

export const delimiter = z
  .string()
  .transform((text) => (/^(tab|\\t)$/i.test(text) ? "\t" : text))
  .pipe(z.enum(DELIMITERS, 'Must be ",", ";", "|" or "tab"'))
  .optional()
  .describe('",", ";", "|" or "tab"');

const number = z.coerce.number("Must be a number").optional();

const fileFields = {
  workflow: z.string().min(1).optional().describe("NAME@RANGE of a published workflow"),
  id_column: name.optional().describe('The column that holds the ids; "id" by default'),
  input_column: name.optional().describe('The column that holds the input; "input" by default'),
  input_template: z.string().optional().describe("Makes the input from columns, as in {{ subject }}: {{ body }}"),
  delimiter,
  header_line: z.coerce.number().int().min(1).optional().describe("The line of a CSV file's header"),
};

export const submitQuery = z.strictObject({
  ...fileFields,
  max_cost_usd: number,
  max_tokens: number,
  sample: number,
  priority: number,
  concurrency: number,
});

export const redriveQuery = z.strictObject({ ...fileFields, error_code: name.optional() });

export type UploadQuery = z.output<typeof submitQuery> & z.output<typeof redriveQuery>;

/** Parts a query into the options for reading the file, and the rest, which is added to the request in its own shape. */
export function applyQuery(query: UploadQuery, request: unknown = {}): { body: unknown; options: ItemOptions } {
  const { workflow, max_cost_usd, max_tokens, sample, priority, concurrency, error_code } = query;
  const added = Object.entries({
    workflow_ref: workflow === undefined ? undefined : referenceTo(workflow),
    budget: (max_cost_usd ?? max_tokens) === undefined ? undefined : { max_cost_usd, max_tokens },
    sample,
    priority,
    concurrency,
    error_code,
  }).filter(([, value]) => value !== undefined);
  const options = {
    idColumn: query.id_column,
    inputColumn: query.input_column,
    inputTemplate: query.input_template,
    delimiter: query.delimiter,
    headerLine: query.header_line,
  };
  if (!isJsonObject(request)) return { body: request, options };

  const [twice] = added.find(([key]) => Object.hasOwn(request, key)) ?? [];
  if (twice === undefined) return { body: { ...request, ...Object.fromEntries(added) }, options };
  throw new DroverError("InvalidRequest", `Both the query and the "request" part set "${twice}". Keep one of them.`);
}

export function refuseQuery(query: UploadQuery): void {
  const [key] = Object.keys(query);
  if (key === undefined) return;
  throw new DroverError("InvalidRequest", `The parameter "${key}" goes with a file of items. A JSON body takes none.`);
}

function referenceTo(workflow: string): { name: string; version?: string } {
  const at = workflow.lastIndexOf("@");
  return at > 0 ? { name: workflow.slice(0, at), version: workflow.slice(at + 1) } : { name: workflow };
}
