import { isAlias, isMap, isScalar, isSeq, Lexer, type ParsedNode, parseDocument, type YAMLError } from "yaml";
import { type Entry, type Parsed, TextError } from "./outline.ts";

// The parser spends about a kilobyte of memory on each token, so YAML gets tighter limits than JSON.
const MAX_TOKENS = 500_000;
const MAX_CHARACTERS = 8 * 1024 * 1024;

const CLEARER_MESSAGES: Partial<Record<YAMLError["code"], string>> = {
  MULTIPLE_DOCS: "A second document starts here. Keep one in each file",
  NON_STRING_KEY: "A key must be text. A value that starts with {{ needs quotes around it",
  RESOURCE_EXHAUSTION: "It is nested too deeply",
};

export function parseYaml(text: string): Parsed {
  refuseOversized(text);
  const document = parseDocument(text, {
    // Only what JSON can hold, whichever version of YAML the file declares.
    schema: "core",
    resolveKnownTags: false,
    stringKeys: true,
    merge: true,
    // The library's own check for duplicate keys takes quadratic time.
    uniqueKeys: false,
    prettyErrors: false,
  });
  // A warning is a tag or directive that would be ignored, and the file would not mean what its author wrote.
  const [error] = [...document.errors, ...document.warnings];
  if (error !== undefined) {
    throw new TextError(`This is not valid YAML. ${CLEARER_MESSAGES[error.code] ?? error.message}.`, error.pos[0]);
  }
  const root = document.contents;
  if (root !== null) expandAliases(root, text.length);
  try {
    return { value: document.toJS(), outline: () => outline(root, 0) };
  } catch (cause) {
    throw cause instanceof Error ? new TextError(`This is not valid YAML. ${cause.message}.`, 0) : cause;
  }
}

function refuseOversized(text: string): void {
  const refuse = (limit: string) => new TextError(`A YAML file may hold at most ${limit}. Write this one as JSON.`, 0);
  if (text.length > MAX_CHARACTERS) throw refuse(`${MAX_CHARACTERS} characters`);
  const tokens = new Lexer().lex(text);
  for (let count = 0; !tokens.next().done; count += 1) {
    if (count === MAX_TOKENS) throw refuse(`${MAX_TOKENS} tokens`);
  }
}

/**
 * Puts each anchored node in its aliases' places, and adds up how long the text would be if written out.
 * The library's guard counts aliases instead, so it refuses one retry policy shared by 101 steps.
 */
function expandAliases(root: ParsedNode, textLength: number): void {
  const anchors = new Map<string, { node: ParsedNode; length: number }>();
  let total = textLength;

  function expand(node: ParsedNode): ParsedNode {
    const [start, end] = node.range;
    if (isAlias(node)) {
      const anchor = anchors.get(node.source);
      if (anchor === undefined) throw new TextError(`No anchor &${node.source} ends before this alias.`, start);
      total += anchor.length;
      if (total <= MAX_CHARACTERS) return anchor.node;
      throw new TextError(`Its aliases expand this file past ${MAX_CHARACTERS} characters.`, start);
    }
    const totalBefore = total;
    if (isSeq<ParsedNode>(node)) node.items = node.items.map(expand);
    if (isMap<ParsedNode, ParsedNode | null>(node)) for (const pair of node.items) pair.value &&= expand(pair.value);
    if (node.anchor !== undefined) anchors.set(node.anchor, { node, length: end - start + total - totalBefore });
    return node;
  }
  expand(root);
}

function* outline(node: ParsedNode | null, depth: number): Generator<Entry> {
  if (isSeq<ParsedNode>(node)) {
    for (const [index, item] of node.items.entries()) {
      yield { depth, key: index, offset: item.range[0] };
      yield* outline(item, depth + 1);
    }
  } else if (isMap<ParsedNode, ParsedNode | null>(node)) {
    for (const { key, value } of node.items) {
      yield { depth, key: isScalar(key) ? key.source : "", offset: key.range[0] };
      yield* outline(value, depth + 1);
    }
  }
}
