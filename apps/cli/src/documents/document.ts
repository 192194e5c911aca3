import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import type { InputLimits } from "@drover/engine/settings";
import { checkJson, type Json, type Limits, type Problem } from "@drover/spec";
import { cannot } from "../command-error.ts";
import { FileError, type FileProblem } from "./file-error.ts";
import { offsetsOf, type Parsed, refuseDuplicateKeys, TextError } from "./outline.ts";
import { parseJson } from "./parse-json.ts";

export type Locate = (problems: readonly Problem[]) => FileProblem[];

export interface Document {
  value: Json;
  locate: Locate;
}

/** A name that ends in `.json` is read as JSON. Any other is read as YAML, of which JSON is a part. */
export async function readDocument(file: string, { maxBodyBytes, limits }: InputLimits): Promise<Document> {
  const text = await readText(file, maxBodyBytes);
  const parse = /\.json$/i.test(file) ? parseJson : (await import("./parse-yaml.ts")).parseYaml;
  return toDocument(file, text, parse, limits);
}

export function readJsonOption(option: string, text: string, limits: Limits): Document {
  return toDocument(option, text, parseJson, limits);
}

export async function readText(file: string, maxBytes: number): Promise<string> {
  // `end` is inclusive: one byte too many is read, and no more, even from a pipe or a device with no size.
  const bytes = await buffer(createReadStream(file, { end: maxBytes })).catch((cause: unknown) => {
    throw cannot(`read ${file}`, cause);
  });
  if (bytes.length > maxBytes) {
    throw invalid({ file, path: "", message: `The file is larger than DROVER_MAX_BODY_BYTES=${maxBytes}.` });
  }
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw invalid({ file, path: "", message: "The file is not UTF-8 text. Save it with the encoding UTF-8." });
  }
}

function toDocument(file: string, written: string, parse: (text: string) => Parsed, limits: Limits): Document {
  // JSON and YAML both take CR and CRLF for line ends, and neither lets one be part of a value.
  const text = written.replace(/\r\n?/g, "\n");
  const at = (offset: number, { path, message }: Problem) => ({ file, ...positionOf(text, offset), path, message });
  if (text.trim() === "") throw invalid({ file, path: "", message: "It is empty." });
  try {
    const { value, outline } = parse(text);
    const locate: Locate = (problems) => {
      const offsets = offsetsOf(
        outline(),
        problems.map(({ path }) => path),
      );
      return problems.map((problem, index) => at(offsets[index] ?? 0, problem));
    };
    const problem = checkJson(value, limits);
    if (problem !== undefined) throw invalid(...locate([problem]));
    refuseDuplicateKeys(outline());
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- checkJson has just walked it.
    return { value: value as Json, locate };
  } catch (error) {
    throw error instanceof TextError ? invalid(at(error.offset, error)) : error;
  }
}

function positionOf(text: string, offset: number): { line: number; column: number } {
  let line = 1;
  let lineStart = 0;
  for (let end = text.indexOf("\n"); end !== -1 && end < offset; end = text.indexOf("\n", lineStart)) {
    line += 1;
    lineStart = end + 1;
  }
  return { line, column: offset - lineStart + 1 };
}

function invalid(...problems: FileProblem[]): FileError {
  return new FileError("InvalidRequest", problems);
}
