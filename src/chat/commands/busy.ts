import type { Refusal } from "../../engine/command.js";
import { buttonFor, subjectForRun } from "../actions.js";
import type { Context } from "../intake/context.js";
import { lines, oneLine } from "../markdown/span.js";
import { runName } from "../present/names.js";
import { runLine } from "../present/progress-card.js";

/** Says what holds a workspace, as far as the sender may know that, and what they can do about it. */
export async function refuseBusy(context: Context, refusal: Refusal, subject: string): Promise<void> {
  const { services, operations, words, sender } = context;
  if (refusal.run === undefined) return context.refuse(refusal, subject);
  const holder = await operations.view(refusal.run, "outline");
  if (!holder) return context.answer(words.busyWithUnseen(subject));
  const { user } = holder.trigger;
  const asker = user?.name && user.id !== sender.id ? words.askedBy(oneLine(user.name, 64)) : undefined;
  const mayCancel = holder.actions.includes("cancel");
  const mayDecide = holder.gates.some(({ actions }) => actions.length > 0);
  const text = lines(
    words.busyWith(subject),
    runLine(holder, words, asker),
    mayDecide ? words.busyDecide : mayCancel ? words.busyCancel : words.busyWait,
  );
  const cancel = buttonFor("cancel", await subjectForRun(services, holder.id), words);
  await context.answer(text, {
    buttons: mayCancel ? [{ ...cancel, label: `${cancel.label} ${runName(holder)}` }] : [],
  });
}
