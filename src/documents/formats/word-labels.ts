import { type OfficePackage, prefixed, type Relation, targetsOf } from "./office-package.js";
import type { ParagraphFormat } from "./paragraphs.js";

interface Style {
  heading?: number;
  list?: string;
  level?: number;
  parent?: string;
}

interface Level {
  start: number;
  format: string;
  /** Such as `%1.%2`, in which each number stands for a level's count. */
  pattern: string;
}

/** Lists that share a definition share its counts. */
interface Definition {
  levels: Level[];
  counts: number[];
}

interface List {
  definition?: Definition;
  /** By level, the number that this list starts again at. */
  restarts: Map<number, number>;
}

const LEVELS = 9;
const ROMAN = { M: 1000, CM: 900, D: 500, CD: 400, C: 100, XC: 90, L: 50, XL: 40, X: 10, IX: 9, V: 5, IV: 4, I: 1 };

/**
 * Gives what stands before each paragraph in turn: a heading's marks, a bullet or a number. Word stores no numbers,
 * yet a contract refers to its clauses by them.
 */
export async function readLabels(
  office: OfficePackage,
  relations: Map<string, Relation>,
): Promise<(format: ParagraphFormat) => string> {
  const styles = await readStyles(office, targetsOf(relations, "styles")[0]);
  const lists = await readLists(office, targetsOf(relations, "numbering")[0]);
  return (paragraph) => {
    const own = styles.get(paragraph.style ?? "");
    const style = { ...styles.get(own?.parent ?? ""), ...own };
    const list = lists.get(paragraph.list ?? style.list ?? "");
    const number = list ? nextLabel(list, paragraph.level ?? style.level ?? 0) : "";
    return own?.heading ? `${"#".repeat(own.heading)} ${number.trimStart()}` : number;
  };
}

function nextLabel({ definition, restarts }: List, depth: number): string {
  const level = definition?.levels[depth];
  if (!definition || !level) return "";
  const { counts, levels } = definition;
  counts[depth] = restarts.get(depth) ?? (counts[depth] ?? level.start - 1) + 1;
  counts.length = depth + 1;
  restarts.delete(depth);
  const label = level.pattern.replace(/%(\d)/g, (_, position) => {
    const { start = 1, format = "" } = levels[position - 1] ?? {};
    return numeral(counts[position - 1] ?? start, format);
  });
  return label && `${"  ".repeat(depth)}${level.format === "bullet" ? "-" : label} `;
}

function numeral(count: number, format: string): string {
  if (count < 1 || count > 3999 || !/Letter|Roman/.test(format)) return String(count);
  let text = "";
  if (format.endsWith("Letter")) text = String.fromCharCode(65 + ((count - 1) % 26)).repeat(Math.ceil(count / 26));
  else {
    let left = count;
    for (const [letters, value] of Object.entries(ROMAN)) {
      text += letters.repeat(Math.floor(left / value));
      left %= value;
    }
  }
  return format.startsWith("lower") ? text.toLowerCase() : text;
}

async function readStyles(office: OfficePackage, part: string | undefined): Promise<Map<string, Style>> {
  const styles = new Map<string, Style>();
  let style: Style = {};
  if (!part) return styles;
  await office.read(part, {
    open(tag, attributes) {
      const value = prefixed(attributes, "val") ?? "";
      if (tag === "style") {
        style = {};
        styles.set(prefixed(attributes, "styleId") ?? "", style);
      }
      // The names of built-in styles are stored in English, whatever the language of the program.
      else if (tag === "name") style.heading = Number(/^heading (\d)$/i.exec(value)?.[1]) || undefined;
      else if (tag === "basedOn") style.parent = value;
      else if (tag === "numId") style.list = value;
      else if (tag === "ilvl") style.level = Number(value);
    },
  });
  return styles;
}

async function readLists(office: OfficePackage, part: string | undefined): Promise<Map<string, List>> {
  const definitions = new Map<string, Definition>();
  const lists = new Map<string, List>();
  let levels: Level[] = [];
  let list: List = { restarts: new Map() };
  let depth = 0;
  if (!part) return lists;
  await office.read(part, {
    open(tag, attributes) {
      const value = prefixed(attributes, "val") ?? "";
      const level = levels[depth];
      if (tag === "abstractNum") {
        levels = Array.from({ length: LEVELS }, () => ({ start: 0, format: "decimal", pattern: "" }));
        definitions.set(prefixed(attributes, "abstractNumId") ?? "", { levels, counts: [] });
      } else if (tag === "num") {
        levels = [];
        list = { restarts: new Map() };
        lists.set(prefixed(attributes, "numId") ?? "", list);
      } else if (tag === "lvl" || tag === "lvlOverride") depth = Number(prefixed(attributes, "ilvl"));
      else if (tag === "abstractNumId") list.definition = definitions.get(value);
      else if (tag === "startOverride") list.restarts.set(depth, Number(value));
      else if (level && tag === "start") level.start = Number(value);
      else if (level && tag === "numFmt") level.format = value;
      else if (level && tag === "lvlText") level.pattern = value;
    },
  });
  return lists;
}
