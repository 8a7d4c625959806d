import { Composer, type CST, isAlias, isMap, isSeq, Lexer, type ParsedNode, Parser, type YAMLError } from "yaml";
import { type Entry, MAX_DATA_DEPTH, refuseRepeatedKeys, TOO_DEEP, type Tree, Unreadable } from "./tree.js";

const MAX_EXPANDED_SIZE = 4 * 1024 * 1024;
/** Each costs the parser a few hundred bytes. A full 1 MiB of ordinary steps has about 350,000. */
const MAX_LEXEMES = 400_000;
const QUOTE_IT = "put the whole value in quotes, or under a | on lines of its own";

const SYNTAX_FAULTS: Partial<Record<YAMLError["code"], { message?: string; hint: string }>> = {
  BLOCK_AS_IMPLICIT_KEY: { message: 'this value has ": " in it, or the next line is indented too far', hint: QUOTE_IT },
  TAB_AS_INDENT: { hint: "indent with spaces" },
  BAD_INDENT: { hint: "line it up with its neighbours, and close any [ or { above" },
  BAD_DQ_ESCAPE: { hint: "use single quotes, or double the backslash" },
  BAD_SCALAR_START: { hint: QUOTE_IT },
  UNEXPECTED_TOKEN: { hint: `check the indentation; if this is text, ${QUOTE_IT}` },
};

/** Parses YAML that starts at offset `base` of its file. */
export function yamlTree(text: string, base = 0): Tree | undefined {
  // The library's check for repeated keys is quadratic.
  const documents = [...new Composer({ uniqueKeys: false }).compose(tokenize(text, base))];
  const errors = documents.flatMap(({ errors, warnings }) => [
    ...errors,
    ...warnings.filter(({ code }) => code === "TAG_RESOLVE_FAILED"),
  ]);
  if (errors.length > 0) throw new Unreadable(describe(errors, text, base));
  const [first, second] = documents.flatMap(({ contents }) =>
    contents && contents.range[1] > contents.range[0] ? [contents] : [],
  );
  if (second) {
    const message = "a second YAML document starts here";
    throw new Unreadable([{ offset: base + second.range[0], message, hint: "remove the --- line above it" }]);
  }
  return first && new Converter(base).convert(first, 0);
}

function tokenize(text: string, base: number): CST.Token[] {
  const parser = new Parser();
  const tokens: CST.Token[] = [];
  let count = 0;
  for (const lexeme of new Lexer().lex(text)) {
    if (++count > MAX_LEXEMES) {
      const message = "the file is over the limit of 400,000 YAML tokens";
      throw new Unreadable([
        { offset: base + parser.offset, message, hint: "keep large data in a file in the workspace" },
      ]);
    }
    for (const token of parser.next(lexeme)) tokens.push(token);
    if (parser.stack.length > MAX_DATA_DEPTH)
      throw new Unreadable([{ offset: base + parser.offset, message: TOO_DEEP }]);
  }
  return [...tokens, ...parser.end()];
}

/** One slip often upsets the parser several times, so each line is reported once. */
function describe(errors: YAMLError[], text: string, base: number): Unreadable["faults"] {
  const byLine = new Map<number, Unreadable["faults"][number]>();
  for (const { code, message, pos } of errors.slice(0, 20)) {
    const line = text.lastIndexOf("\n", pos[0] - 1);
    const known = code === "TAG_RESOLVE_FAILED" ? { hint: QUOTE_IT } : SYNTAX_FAULTS[code];
    const fault = { offset: base + pos[0], message: `not valid YAML: ${known?.message ?? message}`, hint: known?.hint };
    if (!byLine.has(line)) byLine.set(line, fault);
  }
  return [...byLine.values()].slice(0, 5);
}

/** Aliases share one tree, and are weighed as if written out, so that a few lines cannot expand to gigabytes. */
class Converter {
  private readonly anchors = new Map<string, { tree: Tree; size: number; height: number }>();
  private size = 0;
  private deepest = 0;

  constructor(private readonly base: number) {}

  convert(node: ParsedNode, depth: number): Tree {
    const offset = this.base + node.range[0];
    if (isAlias(node)) return this.follow(node.source, offset, depth);
    const { size, deepest } = this;
    this.deepest = depth;
    const tree = this.build(node, depth);
    this.size += 4 + (tree.kind === "scalar" ? tree.text.length : 0);
    if (node.anchor) this.anchors.set(node.anchor, { tree, size: this.size - size, height: this.deepest - depth });
    this.deepest = Math.max(this.deepest, deepest);
    return tree;
  }

  private follow(name: string, offset: number, depth: number): Tree {
    const target = this.anchors.get(name);
    if (!target) throw new Unreadable([{ offset, message: `no anchor &${name} comes before this`, hint: QUOTE_IT }]);
    this.size += target.size;
    this.deepest = Math.max(this.deepest, depth + target.height);
    if (this.deepest > MAX_DATA_DEPTH) throw new Unreadable([{ offset, message: TOO_DEEP }]);
    if (this.size <= MAX_EXPANDED_SIZE) return target.tree;
    throw new Unreadable([{ offset, message: "its aliases expand the file past the limit of 4 MiB" }]);
  }

  private build(node: ParsedNode, depth: number): Tree {
    const start = this.base + node.range[0];
    const end = this.base + node.range[1];
    if (isSeq<ParsedNode>(node)) {
      return { kind: "list", start, end, items: node.items.map((item) => this.convert(item, depth + 1)) };
    }
    if (!isMap<ParsedNode, ParsedNode | null>(node)) {
      const { value, source = "" } = node as { value: unknown; source?: string };
      const isPlain = value === null || typeof value === "number" || typeof value === "boolean";
      return { kind: "scalar", start, end, value: isPlain ? value : source, text: source };
    }
    const entries: Entry[] = [];
    const merged: Entry[][] = [];
    for (const pair of node.items) {
      const key = this.convert(pair.key, depth + 1);
      if (key.kind !== "scalar") {
        throw new Unreadable([
          { offset: start, message: "YAML reads a value that starts with { as data", hint: QUOTE_IT },
        ]);
      }
      const value = pair.value ? this.convert(pair.value, depth + 1) : { ...key, value: null, text: "" };
      const name = typeof key.value === "boolean" ? String(key.value) : key.text;
      if (name !== "<<") entries.push({ key: name, start: key.start, value });
      else
        for (const one of value.kind === "list" ? value.items : [value])
          if (one.kind === "map") merged.push(one.entries);
    }
    refuseRepeatedKeys(entries);
    const taken = new Set(entries.map(({ key }) => key));
    for (const entry of merged.flat()) {
      if (!taken.has(entry.key)) entries.push(entry);
      taken.add(entry.key);
    }
    return { kind: "map", start, end, entries };
  }
}
