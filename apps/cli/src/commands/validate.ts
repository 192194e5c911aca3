import { type InputLimits, readInputLimits } from "@drover/engine/settings";
import { CommandError, EXIT, type ExitCode } from "../command-error.ts";
import { readWorkflowDraft } from "../documents/draft.ts";
import { FileError, type FileProblem, formatProblem } from "../documents/file-error.ts";
import { print, printJson } from "../terminal.ts";

export interface ValidateOptions {
  agents?: string;
  format: "human" | "json";
}

interface Verdict {
  file: string;
  status: "valid" | "invalid" | "unreadable";
  problems: readonly FileProblem[];
  notes: string[];
}

export async function validate(files: string[], { agents, format }: ValidateOptions): Promise<ExitCode> {
  const inputLimits = readInputLimits(process.env);
  const verdicts: Verdict[] = [];
  for (const file of files) verdicts.push(await judge(file, agents, inputLimits));

  const valid = verdicts.every(({ status }) => status === "valid");
  if (format === "json") printJson({ valid, files: verdicts });
  else print(verdicts.flatMap(describe).join("\n"));
  if (valid) return EXIT.ok;
  return verdicts.some(({ status }) => status === "unreadable") ? EXIT.failed : EXIT.invalid;
}

async function judge(file: string, agentsFile: string | undefined, inputLimits: InputLimits): Promise<Verdict> {
  try {
    const { notes } = await readWorkflowDraft(file, agentsFile, inputLimits);
    return { file, status: "valid", problems: [], notes };
  } catch (error) {
    if (error instanceof FileError) return { file, status: "invalid", problems: error.problems, notes: [] };
    if (!(error instanceof CommandError)) throw error;
    return { file, status: "unreadable", problems: [{ file, path: "", message: error.message }], notes: [] };
  }
}

function describe({ file, status, problems, notes }: Verdict): string[] {
  if (status === "valid") return [`${file}: valid`, ...notes.map((note) => `${file}: note: ${note}`)];
  return status === "invalid" ? problems.map(formatProblem) : problems.map(({ message }) => message);
}
