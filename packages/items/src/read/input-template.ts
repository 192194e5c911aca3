import { ExpressionError, renderText } from "@drover/core";
import { DroverError, ExpressionSyntaxError, parseTemplate, type JsonObject, type Template } from "@drover/spec";
import { BadRow } from "./bad-row.ts";
import { spell } from "./options.ts";

/** Makes an input from a row. It may call a column `{{ subject }}` or `{{ state.subject }}`. */
export class InputTemplate {
  readonly columns: readonly string[];
  readonly #template: Template;

  constructor(text: string) {
    try {
      this.#template = parseTemplate(text);
    } catch (error) {
      throw error instanceof ExpressionSyntaxError ? invalid(error.message) : error;
    }
    const { variables, stateKeys } = this.#template.reads;
    if (variables.size === 0) throw invalid("It reads no column. Write a column as {{ name }}, in double braces.");
    this.columns = [...new Set([...[...variables].filter((name) => name !== "state"), ...stateKeys])];
  }

  render(line: number, row: JsonObject): string | BadRow {
    const cell = (name: string) => (Object.hasOwn(row, name) ? row[name] : undefined);
    // A spreadsheet may have a column called "state".
    const isWholeRow = this.#template.reads.stateKeys.size > 0 || cell("state") === undefined;
    const lookup = (name: string) => (name === "state" && isWholeRow ? row : cell(name));
    try {
      return renderText(this.#template, { lookup, nowMs: Date.now(), onMissing: () => {} });
    } catch (error) {
      if (error instanceof ExpressionError) return new BadRow(line, `In ${spell("input_template")}: ${error.message}`);
      throw error;
    }
  }
}

function invalid(cause: string): DroverError {
  return new DroverError("InvalidRequest", `In ${spell("input_template")}: ${cause}`);
}
