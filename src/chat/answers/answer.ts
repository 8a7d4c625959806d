import type { Field } from "../../definition/plan.js";
import { closedGate, unknownGate } from "../../engine/refusal.js";
import { KeyedQueue } from "../../system/keyed-queue.js";
import { isTextFile } from "../../system/redact.js";
import { parseArguments } from "../intake/arguments.js";
import { download, withoutTranscripts } from "../intake/attachments.js";
import type { Context } from "../intake/context.js";
import { lines } from "../markdown/span.js";
import type { Attachment } from "../platform-port.js";
import { isChosen, optionsOf } from "../present/fields.js";
import { Draft } from "./draft.js";
import { takeForm } from "./form.js";
import { askFor, goOn, offerOptions, submit } from "./next-step.js";
import { ANYONE, ownerOf, readSubject } from "./subject.js";

export type AnswerVerb = "answer" | "edit" | "pick" | "field" | "next" | "submit" | "values";

/** Presses are taken side by side, and two quick taps must both count. */
const turns = new KeyedQueue();

/** Works on the sender's own draft, if the gate is open and theirs to answer or edit. */
async function withDraft(
  context: Context,
  token: string,
  work: (draft: Draft) => Promise<void>,
  { override = false } = {},
): Promise<void> {
  const { operations, sender } = context;
  await turns.run(`${token} ${sender.id}`, async () => {
    const gate = await operations.gate(token);
    if (!gate) return context.refuse(unknownGate(), "");
    if (gate.status !== "open") return context.refuse(closedGate(gate), gate.run);
    const refusal = await operations.authorize("decide", { gate });
    const draft = new Draft(context, gate, override && refusal?.refused === "needs-override");
    if (refusal && !draft.isOverride) return context.refuse(refusal, gate.run);
    if (draft.fields.length === 0) return context.answer(context.words.useButtons);
    await draft.load();
    return work(draft);
  });
}

/** A button of an ask or an edit, or its form. */
export async function onAnswerAction(context: Context, verb: AnswerVerb, subject: string): Promise<void> {
  const { incoming, sender, words } = context;
  const { token, owner, field: place = -1, option = -1 } = readSubject(subject);
  if (owner !== ANYONE && owner !== ownerOf(sender.id)) return context.answer(words.notYourQuestion);
  return withDraft(context, token, async (draft) => {
    const field = draft.fields[place];
    if (owner === ANYONE) draft.beginAgain();
    if (incoming.kind === "form") takeForm(draft, incoming);
    if (verb === "submit") {
      // The card's own button stands for what the card shows.
      if (owner === ANYONE) draft.progress.values = {};
      return submit(context, draft);
    }
    if (field && verb === "field") return askFor(context, draft, field);
    if (field && verb === "pick" && field.type === "list") {
      toggle(draft, field, option);
      return offerOptions(context, draft, field);
    }
    if (field) draft.give(field, verb === "pick" ? optionsOf(field)?.[option] : draft.valueFor(field));
    return goOn(context, draft);
  });
}

function toggle(draft: Draft, field: Field, place: number): void {
  const value = draft.valueFor(field);
  draft.set(
    field,
    (field.options ?? []).filter((option, index) => isChosen(field, option, value) !== (index === place)),
  );
}

/** A reply to the question for one field. */
export function answerField(
  context: Context,
  { gate, field: name }: { gate: string; field: string },
  { text, attachments }: { text: string; attachments: Attachment[] },
): Promise<void> {
  return withDraft(context, gate, async (draft) => {
    const field = draft.fields.find((one) => one.name === name);
    if (field && !(await giveMessage(context, draft, field, text, attachments))) return;
    return goOn(context, draft);
  });
}

/** False when a file could not be had; the sender has then been told. */
async function giveMessage(
  context: Context,
  draft: Draft,
  field: Field,
  text: string,
  attachments: Attachment[],
): Promise<boolean> {
  const needsFile = field.type === "file" || (text === "" && field.type === "str");
  const files = await download(context, needsFile ? attachments.slice(0, 1) : []);
  if (!files) return false;
  const [file] = files;
  if (field.type === "file") {
    if (file) await draft.attach(field, file);
    else if (context.incoming.cwd === undefined) draft.mistakes.push(field);
    else draft.give(field, text.trim());
  } else if (text !== "") {
    draft.give(field, text);
  } else if (file && isTextFile(file.bytes)) {
    // A long text is easier to edit as a file, and Discord makes one of it unasked.
    draft.give(field, new TextDecoder().decode(file.bytes));
  } else {
    draft.mistakes.push(field);
  }
  return true;
}

/**
 * What follows `/wf answer RUN`, or a reply to an ask's card. Bare text is for the one field that it can mean, and
 * files fill the `file` fields in order. A command that leaves nothing lacking is sent as it is.
 */
export function answerTyped(
  context: Context,
  token: string,
  line: string,
  { isCommand, override }: { isCommand: boolean; override?: boolean },
): Promise<void> {
  const { words, incoming } = context;
  const attachments = incoming.kind === "message" ? incoming.attachments : [];
  const work = async (draft: Draft): Promise<void> => {
    draft.beginAgain();
    const { fields } = draft;
    const [only] = fields;
    if (only && fields.length === 1 && !isCommand) {
      return (await giveMessage(context, draft, only, line, attachments)) ? goOn(context, draft) : undefined;
    }
    // A command says all that it means, whatever was tapped before.
    if (isCommand && line !== "") draft.progress.values = {};
    const complaints = givePairs(context, draft, line);
    const fileFields = fields.filter(({ type }) => type === "file");
    const sent = withoutTranscripts(attachments);
    if (sent.length > fileFields.length) complaints.push(words.noUseForFile);
    if (complaints.length > 0) return context.answer(lines(...complaints.slice(0, 5)));
    const vacant = fileFields.filter((field) => draft.valueFor(field) === undefined);
    for (const [index, field] of [...new Set([...vacant, ...fileFields])].slice(0, sent.length).entries()) {
      if (!(await giveMessage(context, draft, field, "", sent.slice(index)))) return;
    }
    const isComplete = draft.mistakes.length === 0 && !fields.some(draft.isLacking);
    return isCommand && isComplete && fields.some(draft.isSettled) ? submit(context, draft) : goOn(context, draft);
  };
  return withDraft(context, token, work, { override });
}

/** Gives what could not be understood. */
function givePairs(context: Context, draft: Draft, line: string): string[] {
  const { words } = context;
  const typable = draft.fields.filter(({ type }) => type !== "file");
  const names = draft.fields.map(({ name }) => name);
  const { values, text, problems } = parseArguments(line, names);
  const complaints = problems.map(({ kind, name }) => words[kind](name));
  for (const [name, value] of values) {
    const field = draft.fields.find((one) => one.name === name);
    if (field) draft.give(field, value);
    else complaints.push(words.noSuchField(name, names.join(", ")));
  }
  if (text === "") return complaints;
  const open = typable.filter((field) => !values.has(field.name));
  const [meant] = [open.filter(draft.isLacking), open].find(({ length }) => length === 1) ?? [];
  if (meant) draft.give(meant, text);
  else complaints.push(words.whichField(context.excerpt(text, 60), `${typable[0]?.name ?? "name"}=…`));
  return complaints;
}

/** A reply to a gate's card, which its writer has chosen to use as the text. */
export function editWith(context: Context, token: string, text: string): Promise<void> {
  return withDraft(context, token, async (draft) => {
    for (const field of draft.fields.slice(0, 1)) draft.give(field, text);
    return goOn(context, draft);
  });
}
