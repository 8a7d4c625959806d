import type { Notice } from "../../core/notice.js";
import type { Question } from "../../core/wait.js";
import { actionOf } from "../actions.js";
import { asMarkdown } from "../markdown/exact-text.js";
import { parseMarkdown } from "../markdown/parse.js";
import { bold, italic, lines, oneLine, paragraphs } from "../markdown/span.js";
import type { Button } from "../platform-port.js";
import { oneMessage, type Part, type Target } from "../present/rendered-message.js";
import { nameOf } from "../words/words.js";

/** A phone cuts off the labels of a row of buttons that is longer than this, so they are then numbered. */
const ROW_LENGTH = 30;

/** What an agent asks a person. The heading tells it from the bot's own words, and from a gate. */
export function questionCard(target: Target, { token, title, question, options, status, answer }: Question): Part {
  const { words } = target;
  const asked = lines(["❓ ", bold(words.agentAsks(title && oneLine(title, 80)))], parseMarkdown(asMarkdown(question)));
  if (status !== "open") {
    const ending = answer
      ? words.questionAnswered(nameOf(answer.by), oneLine(answer.text, 200))
      : words.questionClosed(status);
    return { ...oneMessage(target, paragraphs(target.canEdit && asked, italic(ending))), silent: true };
  }
  const isNumbered = options.join("").length > ROW_LENGTH;
  const list = isNumbered && lines(...options.map((option, index) => `${index + 1}. ${oneLine(option, 80)}`));
  const buttons = options.map(
    (option, index): Button => ({
      label: isNumbered ? String(index + 1) : oneLine(option, ROW_LENGTH),
      action: actionOf("choose", `${token}.${index}`),
      style: "neutral",
    }),
  );
  return { ...oneMessage(target, paragraphs(asked, list, italic(words.howToAnswer(options.length > 0)))), buttons };
}

export function unheardNote(target: Target, { text, why }: Extract<Notice, { kind: "unheard" }>): Part {
  return oneMessage(target, lines(target.words.unheard[why], { text: oneLine(text, 200), quote: true }));
}
