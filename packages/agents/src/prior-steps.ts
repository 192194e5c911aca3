import type { Note } from "@drover/core";

export interface PriorOutputs {
  /** The newest of the outputs that the policy selects, oldest first. */
  texts: readonly string[];
  /** How many older selected outputs were not loaded, because they could not have fitted. */
  omitted: number;
}

const CUT_MARK = "…";

let graphemes: Intl.Segmenter | undefined;

/**
 * Spends the budget on the newest outputs first. It counts code points, labels and line ends included. The first
 * output that does not fit keeps its beginning, and one mark shows where text is missing.
 */
export function listPriorSteps({ texts, omitted }: PriorOutputs, maxChars: number, note: Note): string {
  const newestFirst: string[] = [];
  let room = maxChars;
  let wasCut = false;

  for (const [age, text] of texts.toReversed().entries()) {
    const label = `Step ${omitted + texts.length - age}: `;
    room -= label.length + "\n".length;
    if (room < 0) break;

    const { end, chars } = advance(text, room);
    if (end < text.length) {
      const beginning = cutBefore(text, end);
      wasCut = beginning !== "";
      if (wasCut) newestFirst.push(label + beginning + CUT_MARK);
      break;
    }
    newestFirst.push(label + text);
    room -= chars;
  }

  const dropped = omitted + texts.length - newestFirst.length;
  if (wasCut || dropped > 0) {
    note("ContextTruncated", { max_prior_step_chars: maxChars, outputs_dropped: dropped, outputs_cut: wasCut ? 1 : 0 });
    if (!wasCut) newestFirst.push(CUT_MARK);
  }
  return newestFirst.toReversed().join("\n").trimEnd();
}

/** Where the first `maxChars` code points end, and how many there were. */
function advance(text: string, maxChars: number): { end: number; chars: number } {
  let end = 0;
  let chars = 0;
  for (; chars < maxChars && end < text.length; chars++) end += (text.codePointAt(end) ?? 0) > 0xffff ? 2 : 1;
  return { end, chars };
}

/** Steps back to the start of the character at `end`, which may be several code points: a flag, an accented letter. */
function cutBefore(text: string, end: number): string {
  graphemes ??= new Intl.Segmenter();
  return text.slice(0, graphemes.segment(text.slice(0, end + 2)).containing(end)?.index);
}
