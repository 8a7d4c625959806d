import { demand } from "./refusal.js";

const TAGS = new Set("b strong i em u ins s strike del span tg-spoiler tg-emoji a code pre blockquote".split(" "));
const ENTITIES = { lt: "<", gt: ">", amp: "&", quot: '"' };
const TOKEN = /<(\/?)([a-z-]*)((?:\s+[a-z-]+(?:="[^"]*"|='[^']*')?)*)\s*>|&(lt|gt|amp|quot|#\d+|#x[\da-f]+);|</gi;

/** The text that a reader sees, and those whom it would notify. Throws as Telegram does on bad markup. */
export function readMarkup(source: string, mode?: string): { text: string; mentions: string[] } {
  demand(source.isWellFormed(), "strings must be encoded in UTF-8");
  if (mode === undefined) return { text: source.trim(), mentions: usernames(source) };
  const open: string[] = [];
  const mentions: string[] = [];
  if (mode.toUpperCase() !== "HTML") return { text: source.replace(/\\(.)/g, "$1").trim(), mentions };
  const text = source.replace(TOKEN, (token, closing, tag = "", attributes, entity, offset) => {
    if (entity) return ENTITIES[entity] ?? String.fromCodePoint(Number(entity.replace("#", "0")));
    const name = tag.toLowerCase();
    demand(TAGS.has(name), `can't parse entities: Unsupported start tag "${name}" at byte offset ${offset}`);
    if (closing) demand(open.pop() === name, `can't parse entities: Unmatched end tag ${token}`);
    else open.push(name);
    mentions.push(...(attributes.match(/(?<=href=["'])tg:\/\/user\?id=\d+/) ?? []));
    return "";
  });
  demand(open.length === 0, `can't parse entities: Can't find end tag corresponding to start tag "${open.at(-1)}"`);
  const prose = source.replace(/<(pre|code)\b.*?<\/\1>/gs, " ").replace(/<[^>]*>/g, "");
  return { text: text.trim(), mentions: [...mentions, ...usernames(prose)] };
}

/** A name inside a web address is part of the address. */
function usernames(text: string): string[] {
  return text.replace(/https?:\/\/\S+/g, "").match(/(?<![\p{L}\p{N}_])@[a-z]\w{3,31}/giu) ?? [];
}
