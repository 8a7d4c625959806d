import type { Field } from "../../definition/plan.js";
import type { Context } from "../intake/context.js";
import { keepQuestion, prompt } from "../intake/questions.js";
import { bold, lines, oneLine, type Rich } from "../markdown/span.js";
import { hasOptionButtons, labelOf, wantedForField } from "../present/fields.js";
import { nameOf } from "../words/words.js";
import type { Draft } from "./draft.js";
import { asTyped, fitsForm, formFor } from "./form.js";
import { choiceSheet, closedSheet, headingOf, reviewSheet, showSheet } from "./sheet.js";

/** A longer present value goes in messages of its own, above the question. */
const INLINE_VALUE_LENGTH = 1000;

/** Asks for what is wrong or lacking. With nothing left it sends the answers, or shows them for a last look. */
export async function goOn(context: Context, draft: Draft): Promise<void> {
  const { fields, mistakes, progress } = draft;
  const unsettled = fields.filter((field) => !draft.isSettled(field));
  const forForm = (progress.isReviewing ? mistakes : unsettled).filter((field) => fitsForm(draft, field));
  if (context.incoming.forms && forForm.length > 0) return openForm(context, draft, forForm);
  const next = mistakes[0] ?? fields.find(draft.isLacking) ?? (fields.length === 1 ? unsettled[0] : undefined);
  if (next) return askFor(context, draft, next);
  if (unsettled.length === 0 && !progress.isReviewing) return submit(context, draft);
  progress.isReviewing = true;
  showSheet(context, draft, reviewSheet(draft, context.words));
  draft.keep();
  await context.commit();
}

export async function askFor(context: Context, draft: Draft, field: Field): Promise<void> {
  if (context.incoming.forms && fitsForm(draft, field)) return openForm(context, draft, [field]);
  return hasOptionButtons(field) ? offerOptions(context, draft, field) : askForReply(context, draft, field);
}

export async function offerOptions(context: Context, draft: Draft, field: Field): Promise<void> {
  showSheet(context, draft, choiceSheet(draft, field, context.words), complaintOf(context, draft));
  draft.keep();
  await context.commit();
}

async function openForm(context: Context, draft: Draft, fields: Field[]): Promise<void> {
  context.reaction.form = formFor(draft, fields, context.words);
  if (draft.mistakes.length > 0) context.notify(complaintOf(context, draft));
  draft.keep();
  await context.commit();
}

async function askForReply(context: Context, draft: Draft, field: Field): Promise<void> {
  const { words } = context;
  const label = labelOf(field, draft.fields);
  const present = field.type === "file" || field.options ? "" : asTyped(draft.valueFor(field));
  const isLong = present.length > INLINE_VALUE_LENGTH || present.includes("```");
  if (isLong) context.outbox.push(context.outboxMessage("", { exactText: present, silent: true }));
  const text = lines(
    headingOf(context, draft),
    complaintOf(context, draft),
    bold(label),
    oneLine(field.description ?? "", 300),
    // As code, which a tap copies.
    isLong ? words.presentValueAbove : present !== "" && lines(words.presentValue, { text: present, block: "" }),
    words.replyWith(
      present !== "" && field.type === "str" && !field.isTime ? words.newValue : wantedForField(field, words),
    ),
  );
  draft.keep();
  await prompt(
    context,
    keepQuestion(context, { kind: "field", gate: draft.gate.token, field: field.name }),
    text,
    label,
  );
}

function complaintOf({ words }: Context, { mistakes, fields }: Draft): Rich {
  const wanted = (field: Field): string => {
    if (hasOptionButtons(field)) return words.aChoice;
    // Whoever typed 3,400.50 or €90 believes that they gave a number.
    const isNumber = !field.options && (field.type === "int" || field.type === "float");
    const typed = wantedForField(field, words);
    return isNumber ? words.inDigits(typed, field.type === "int" ? "1234" : "1234.5") : typed;
  };
  return lines(...mistakes.slice(0, 5).map((field) => `⚠️ ${words.wrongValue(labelOf(field, fields), wanted(field))}`));
}

export async function submit(context: Context, draft: Draft): Promise<void> {
  const { words, incoming, actor } = context;
  const { token, asks, run } = draft.gate;
  const choice = asks ? "answer" : "edit";
  const request = { type: "decide", gate: { token }, choice, cwd: incoming.cwd, override: draft.isOverride } as const;
  const cleanUp = { records: draft.removal(), rewrites: closedSheet(context, draft, words.answersSent) };
  // There is no receipt, since the card says who answered.
  const answer = await context.send({ ...request, ...(await draft.answers()) }, undefined, undefined, cleanUp);
  if (!answer.refused) return context.notify(words.decided(choice, nameOf(actor)));
  // A file is checked only now.
  const wrong = draft.fields.filter(({ name }) => answer.problems?.some(({ input }) => input === name));
  const [first] = wrong;
  if (!first) return context.refuse(answer, run);
  for (const field of wrong) draft.set(field, undefined);
  draft.mistakes.push(...wrong);
  return askFor(context, draft, first);
}
