import type { Plan } from "../definition/plan.js";
import type { StartCommand } from "../engine/command.js";
import { unmet } from "../engine/conditions.js";
import { startCommand } from "./start-command.js";
import type { ChatMessage } from "./triggers-port.js";

/** A letter, vowel sign or digit of a script that puts spaces between its words. An emoji's selector is none. */
const SPACED =
  /^(?![\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\p{sc=Inherited}])[\p{L}\p{M}\p{N}]$/u;

/** At most one start for each workflow whose keywords the message has. */
export function keywordStarts(
  plans: Plan[],
  { text, conversation, aliases, user }: ChatMessage,
  zone: string | undefined,
): StartCommand[] {
  const trigger = { source: "message", time: new Date().toISOString(), text, conversation, user };
  const folded = fold(text);
  return plans.flatMap(({ name, triggers }) => {
    const rule = triggers.find(
      (one) =>
        one.kind === "message" &&
        one.keywords.some((word) => mentions(folded, fold(word))) &&
        !unmet(one.when, { ...trigger, aliases }, zone),
    );
    return rule ? [startCommand(name, rule.inputs, trigger)] : [];
  });
}

const fold = (text: string): string => text.normalize("NFKC").toLowerCase().replace(/\s+/g, " ");

/** "ship" is not in "friendship", while a Chinese keyword is found anywhere. */
function mentions(text: string, keyword: string): boolean {
  const joins = (a = "", b = ""): boolean => SPACED.test(a) && SPACED.test(b);
  for (let at = keyword ? text.indexOf(keyword) : -1; at >= 0; at = text.indexOf(keyword, at + 1)) {
    if (!joins(text[at - 1], keyword[0]) && !joins(keyword.at(-1), text[at + keyword.length])) return true;
  }
  return false;
}
