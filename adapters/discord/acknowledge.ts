import {
  type APIInteraction,
  escapeMarkdown,
  MessageFlags,
  type REST,
  type RequestData,
  InteractionResponseType as Response,
  Routes,
} from "discord.js";
import type { Button, Form } from "../../src/chat/platform-port.js";
import { buttonRows, modalOf, NO_PINGS } from "./components.js";
import { MAX_TEXT_LENGTH } from "./platform.js";
import { recent } from "./recent.js";
import type { Words } from "./words.js";

/** Half of Discord's three seconds. A modal can only be the first response, so deferring gives it up. */
export const FORM_PATIENCE_MS = 1500;
/** For an interaction that opens no modal, waiting saves only a second request. */
const PLAIN_PATIENCE_MS = 40;
/** A minute short of the token's life. */
const TOKEN_LIFE_MS = 14 * 60_000;
const HELD_FORM = "held-form:";

export interface Answer {
  notice?: string;
  form?: Form;
}

export interface Acknowledger {
  /** Responds exactly once and in time, however long the answer takes. */
  acknowledge(interaction: APIInteraction, answer: Promise<Answer>, options: { modal: boolean }): Promise<void>;
  /** The answer to a press of the button that stands in for a modal. Undefined for any other action. */
  heldForm(action: string): Answer | undefined;
}

/** Undefined when the time is up first. */
export async function within<Value>(ms: number, work: Promise<Value>): Promise<Value | undefined> {
  let timer: NodeJS.Timeout | undefined;
  const timeUp = new Promise<undefined>((resolve) => {
    timer = setTimeout(() => resolve(undefined), ms);
  });
  return Promise.race([work, timeUp]).finally(() => clearTimeout(timer));
}

export function respond(
  rest: REST,
  { id, token }: APIInteraction,
  type: Response,
  reply: RequestData = {},
): Promise<unknown> {
  return rest.post(Routes.interactionCallback(id, token), { ...reply, body: { type, data: reply.body }, auth: false });
}

export function createAcknowledger(rest: REST, words: () => Words): Acknowledger {
  const heldForms = recent<Form>(200);

  /** Seen by the sender alone. A form that cannot open now is put behind a button, whose press can open it. */
  function privateReply({ id }: APIInteraction, { notice, form }: Answer, flags: number): RequestData {
    if (form) heldForms.set(id, form);
    const buttons: Button[] = form ? [{ label: words().openForm, action: HELD_FORM + id, style: "primary" }] : [];
    const text = notice || form?.title || words().received;
    const content = escapeMarkdown(text, { heading: true, maskedLink: true });
    const body = { content, components: buttonRows(buttons), flags: flags | MessageFlags.SuppressEmbeds, ...NO_PINGS };
    if (content.length <= MAX_TEXT_LENGTH) return { body };
    return { body: { ...body, content: words().attached }, files: [{ name: "answer.txt", data: text }] };
  }

  return {
    async acknowledge(interaction, pending, { modal }) {
      const began = Date.now();
      // On a card, the change to the card is the answer, and no reply is needed.
      const isOnCard = interaction.message !== undefined;
      const isSilent = ({ notice, form }: Answer): boolean => isOnCard && !notice && !form;
      const prompt = await within(modal ? FORM_PATIENCE_MS : PLAIN_PATIENCE_MS, pending);
      if (prompt?.form && modal) {
        await respond(rest, interaction, Response.Modal, { body: modalOf(prompt.form) });
      } else if (prompt && !isSilent(prompt)) {
        const reply = privateReply(interaction, prompt, MessageFlags.Ephemeral);
        await respond(rest, interaction, Response.ChannelMessageWithSource, reply);
      } else if (isOnCard) {
        await respond(rest, interaction, Response.DeferredMessageUpdate);
      } else {
        const thinking = { body: { flags: MessageFlags.Ephemeral } };
        await respond(rest, interaction, Response.DeferredChannelMessageWithSource, thinking);
      }
      if (prompt) return;

      const late = await pending;
      if (isSilent(late) || Date.now() - began > TOKEN_LIFE_MS) return;
      const { application_id: application, token } = interaction;
      const reply = { ...privateReply(interaction, late, isOnCard ? MessageFlags.Ephemeral : 0), auth: false };
      if (isOnCard) await rest.post(Routes.webhook(application, token), reply);
      else await rest.patch(Routes.webhookMessage(application, token), reply);
    },

    heldForm(action) {
      if (!action.startsWith(HELD_FORM)) return undefined;
      const form = heldForms.get(action.slice(HELD_FORM.length));
      return form ? { form } : { notice: words().formExpired };
    },
  };
}
