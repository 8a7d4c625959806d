import { actionOf, subjectForRun } from "../actions.js";
import type { Context } from "../intake/context.js";
import { lines, oneLine } from "../markdown/span.js";
import type { Button } from "../platform-port.js";
import { findPlan } from "./find-plan.js";
import { draftFromText, startWith } from "./start.js";

const MAX_BUTTONS = 24;

/** `/start`: three lines, and a button for each workflow that the sender could start now. */
export async function welcome(context: Context): Promise<void> {
  const { services, operations, words, sender } = context;
  const plans = (await operations.workflows()).flatMap(({ plan, enabled }) => {
    const isOffered = plan && enabled && !plan.hidden && plan.mode === "steps";
    return isOffered && services.operations.missing(plan).length === 0 ? [plan] : [];
  });
  const buttons: Button[] = [];
  for (const { name, title } of plans.slice(0, MAX_BUTTONS)) {
    const action = actionOf("begin", await subjectForRun(services, name));
    buttons.push({ label: oneLine(title ?? name, 40), action, style: "neutral" });
  }
  const text = lines(
    words.greeting(context.excerpt(sender.name ?? "", 64)),
    buttons.length > 0 ? words.tapToStart : words.noWorkflows,
    plans.length > MAX_BUTTONS ? words.seeList : words.seeHelp,
  );
  await context.answer(text, { buttons });
}

/** One of those buttons. */
export async function begin(context: Context, workflow: string): Promise<void> {
  const plan = await findPlan(context, workflow);
  if (plan) await startWith(context, plan, draftFromText(context, plan, "", "chat"));
}
