import type { JSONScanner, Node, ParseError } from "jsonc-parser";
import { loadJsonc } from "../../system/lazy-packages.js";
import { MAX_DATA_DEPTH, refuseRepeatedKeys, TOO_DEEP, type Tree, Unreadable } from "./tree.js";

/** Parses JSON, with comments and trailing commas allowed. */
export function jsonTree(text: string): Tree | undefined {
  const jsonc = loadJsonc();
  refuseDeepNesting(jsonc.createScanner(text, true), text);
  const errors: ParseError[] = [];
  const root = jsonc.parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (!first) return root && convert(root, text);
  const problem = jsonc.printParseErrorCode(first.error).replace(/(?<=.)[A-Z]/g, " $&");
  const hint = "check the commas, brackets and straight double quotes around here";
  throw new Unreadable([{ offset: first.offset, message: `not valid JSON: ${problem.toLowerCase()}`, hint }]);
}

/** The parser recurses, so depth is measured first. It skips a closer of the wrong kind, and so does this. */
function refuseDeepNesting(scanner: JSONScanner, text: string): void {
  const closers: string[] = [];
  while (scanner.getPosition() < text.length) {
    scanner.scan();
    const offset = scanner.getTokenOffset();
    const mark = text[offset];
    if (mark === "[" || mark === "{") closers.push(mark === "[" ? "]" : "}");
    else if (mark === closers.at(-1)) closers.pop();
    if (closers.length > MAX_DATA_DEPTH) throw new Unreadable([{ offset, message: TOO_DEEP }]);
  }
}

function convert(node: Node, text: string): Tree {
  const start = node.offset;
  const end = start + node.length;
  const children = node.children ?? [];
  if (node.type === "array") return { kind: "list", start, end, items: children.map((item) => convert(item, text)) };
  if (node.type !== "object") {
    const typed = node.type === "string" ? node.value : text.slice(start, end);
    return { kind: "scalar", start, end, value: node.value, text: typed };
  }
  const entries = children.flatMap(({ children: [key, value] = [] }) =>
    key && value ? [{ key: String(key.value), start: key.offset, value: convert(value, text) }] : [],
  );
  refuseRepeatedKeys(entries);
  return { kind: "map", start, end, entries };
}
