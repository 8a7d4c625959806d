import { boundWorkflow } from "../bindings.js";
import type { Context } from "../intake/context.js";
import { openQuestions } from "../intake/questions.js";

const SHIPPED_ASSISTANT = "assistant";
/** For this long after a question, plain text is more likely its answer than a new subject. */
const ANSWERING_MS = 2 * 60_000;

/** In private, or by the bot's name, or as a reply to it. */
function isSpokenTo({ incoming, conversation, sender }: Context): boolean {
  return Boolean(incoming.addressed || incoming.namesBot) || conversation === sender.id;
}

/** The workflow that is bound here, if this message is for it. */
export async function boundListener(context: Context): Promise<string | undefined> {
  const { services, conversation, incoming } = context;
  const bound = await boundWorkflow(services, conversation);
  if (bound === undefined) return undefined;
  if (services.catalog.find(bound)?.plan?.respond === "mentioned" && !isSpokenTo(context)) return undefined;
  // A group is not told at every message that someone is left out of its workflow.
  return incoming.addressed || (await context.mayStart(bound)) ? bound : undefined;
}

/** The session that this bot has as its assistant, for this sender. */
export async function assistantOf(context: Context): Promise<string | undefined> {
  const { services, operations, shared } = context;
  const { assistant } = services.config;
  if (assistant !== undefined) {
    const name = assistant === true ? SHIPPED_ASSISTANT : assistant || undefined;
    return name !== undefined && (await context.mayStart(name)) ? name : undefined;
  }
  // Nobody asked for it, so it is the shipped one or none: a workflow of the user's own may happen to have its name.
  if (!shared.isStandalone || !services.catalog.find(SHIPPED_ASSISTANT)?.shipped) return undefined;
  return (await operations.checkStart({ workflow: SHIPPED_ASSISTANT, inputs: {} })) ? undefined : SHIPPED_ASSISTANT;
}

/** The assistant, if it is to have a message that no workflow wants. `isHooked` when a hook has taken the message. */
export async function assistantListener(context: Context, isHooked: boolean): Promise<string | undefined> {
  const { services, sender, incoming } = context;
  if (!isSpokenTo(context) || (isHooked && services.config.assistant === undefined)) return undefined;
  const isAnswering = (await openQuestions(context)).some(
    ({ person, askedAt = 0 }) => person === sender.id && Date.now() - askedAt < ANSWERING_MS,
  );
  return isAnswering && incoming.addressed ? undefined : assistantOf(context);
}
