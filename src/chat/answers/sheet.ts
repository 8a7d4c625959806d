import { randomBytes } from "node:crypto";
import type { Rewrite } from "../../core/notice.js";
import type { Field } from "../../definition/plan.js";
import { actionOf, buttonFor } from "../actions.js";
import type { Context } from "../intake/context.js";
import { bold, italic, lines, oneLine, type Rich } from "../markdown/span.js";
import type { Button } from "../platform-port.js";
import { isChosen, labelOf, optionLabels, optionsOf, valueLines } from "../present/fields.js";
import { nameOf, type Words } from "../words/words.js";
import type { Draft } from "./draft.js";
import { ANYONE, readSubject } from "./subject.js";

/** One person's own message of buttons, for where there is no form. It is redrawn at each tap. */
interface Sheet {
  text: Rich;
  buttons: Button[];
}

export function choiceSheet(draft: Draft, field: Field, words: Words): Sheet {
  const place = draft.fields.indexOf(field);
  const isList = field.type === "list";
  const options = optionsOf(field) ?? [];
  const buttons = optionLabels(field, words).map((label, option): Button => {
    const isOn = isChosen(field, options[option] ?? null, draft.valueFor(field));
    const mark = isOn ? "✅ " : isList ? "⬜ " : "";
    return { label: mark + label, action: actionOf("pick", draft.subject({ field: place, option })), style: "neutral" };
  });
  const canGoOn = isList || !draft.isLacking(field);
  const next = buttonFor("next", draft.subject({ field: place }), words);
  const onward = draft.fields.length === 1 ? { ...next, label: words.button.submit } : next;
  return {
    text: lines(
      bold(labelOf(field, draft.fields)),
      oneLine(field.description ?? "", 300),
      isList && words.tickThenNext,
    ),
    buttons: canGoOn ? [...buttons, onward] : buttons,
  };
}

export function reviewSheet(draft: Draft, words: Words): Sheet {
  const { fields } = draft;
  const buttons = fields.map((field, place): Button => {
    const action = actionOf("field", draft.subject({ field: place }));
    return { label: `✏️ ${labelOf(field, fields)}`, action, style: "neutral" };
  });
  return {
    text: lines(valueLines(fields, fields, draft.valueFor, words), italic(words.reviewAnswers)),
    buttons: [...buttons, buttonFor("submit", draft.subject(), words)],
  };
}

/** Redraws the sheet if it was just pressed. After anything else it is further up, so a new one takes its place. */
export function showSheet(context: Context, draft: Draft, { text, buttons }: Sheet, complaint?: Rich): void {
  const { incoming, words } = context;
  const body = lines(headingOf(context, draft), complaint, text);
  const message = context.outboxMessage(body, { buttons, isCard: true, silent: true });
  const { sheet } = draft.progress;
  const wasPressed = incoming.kind === "press" && readSubject(incoming.action).owner !== ANYONE;
  if (sheet !== undefined && wasPressed) {
    context.rewrites.push({ topic: sheet, notice: message.notice });
    return;
  }
  context.rewrites.push(...closedSheet(context, draft, words.continuedBelow));
  draft.progress.sheet = `sheet:${randomBytes(12).toString("base64url")}`;
  context.outbox.push({ ...message, topic: draft.progress.sheet });
}

/** Takes the buttons off the sheet, if there is one. */
export function closedSheet(context: Context, draft: Draft, why: string): Rewrite[] {
  const { sheet: topic } = draft.progress;
  const { notice } = context.outboxMessage([headingOf(context, draft), " · ", italic(why)], {
    isCard: true,
    silent: true,
  });
  return topic === undefined ? [] : [{ topic, notice }];
}

/** In a group it says whose it is. */
export function headingOf({ conversation, privateConversation, actor }: Context, { gate }: Draft): Rich {
  return `✏️ ${oneLine(gate.title, 120)}${conversation === privateConversation ? "" : ` · ${nameOf(actor)}`}`;
}
