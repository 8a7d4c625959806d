import {
  type APIInteraction,
  MessageFlags,
  type REST,
  type RequestData,
  InteractionResponseType as Response,
  Routes,
} from "discord.js";
import { LRUCache } from "lru-cache";
import { type Rich, spansOf } from "../../src/chat/markdown/span.js";
import { split } from "../../src/chat/markdown/split.js";
import { plain } from "../../src/chat/markdown/write.js";
import type { Button, Form } from "../../src/chat/platform-port.js";
import { within } from "../../src/system/within.js";
import { buttonRows, modalOf, NO_PINGS } from "./components.js";
import { discordMarkdown } from "./markup.js";
import { MAX_TEXT_LENGTH } from "./platform.js";
import type { Words } from "./words.js";

/** Half of Discord's three seconds. A modal can only be the first response, so deferring gives it up. */
export const FORM_PATIENCE_MS = 1500;
/** For an interaction that opens no modal, waiting saves only a second request. */
const PLAIN_PATIENCE_MS = 40;
/** A minute short of the token's life. */
const TOKEN_LIFE_MS = 14 * 60_000;
/** A longer answer is attached. */
const MAX_REPLIES = 4;
const OPENS_FORM = "open:";

export interface Answer {
  notice?: Rich;
  form?: Form;
}

export interface Acknowledger {
  /** Responds exactly once and in time, however long the answer takes. */
  acknowledge(interaction: APIInteraction, answer: Promise<Answer>, options: { modal: boolean }): Promise<void>;
  /**
   * What a press stands for. A button that stands in for a modal gives its form. After a restart it gives only the
   * form's action, which makes chat ask again.
   */
  behindButton(action: string): { action: string; form?: Form };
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
  const heldForms = new LRUCache<string, Form>({ max: 200 });

  /** Seen by the sender alone. A form that cannot open now is put behind a button, whose press can open it. */
  function privateReplies({ notice, form }: Answer): { body: object; files?: RequestData["files"] }[] {
    if (form) heldForms.set(form.action, form);
    const buttons: Button[] = form
      ? [{ label: words().openForm, action: OPENS_FORM + form.action, style: "primary" }]
      : [];
    const spans = spansOf(spansOf(notice).length > 0 ? notice : form?.title || words().received);
    const pieces = split(spans, discordMarkdown, MAX_TEXT_LENGTH).map(({ text }) => text);
    const files = pieces.length > MAX_REPLIES ? [{ name: "answer.txt", data: plain(spans) }] : undefined;
    const flags = MessageFlags.Ephemeral | MessageFlags.SuppressEmbeds;
    return (files ? [words().attached] : pieces).map((content, index, { length }) => ({
      body: { content, components: buttonRows(index === length - 1 ? buttons : []), flags, ...NO_PINGS },
      files,
    }));
  }

  return {
    async acknowledge(interaction, pending, { modal }) {
      const began = Date.now();
      const { application_id: application, token } = interaction;
      // On a card, the change to the card is the answer, and no reply is needed.
      const isOnCard = interaction.message !== undefined;
      const repliesTo = (answer: Answer) => (isOnCard && !answer.notice && !answer.form ? [] : privateReplies(answer));
      const followUp = async (replies: RequestData[]): Promise<void> => {
        for (const reply of replies) await rest.post(Routes.webhook(application, token), { ...reply, auth: false });
      };

      const prompt = await within(modal ? FORM_PATIENCE_MS : PLAIN_PATIENCE_MS, pending);
      if (prompt?.form && modal) {
        await respond(rest, interaction, Response.Modal, { body: modalOf(prompt.form) });
        return;
      }
      const [reply, ...more] = prompt ? repliesTo(prompt) : [];
      if (reply) {
        await respond(rest, interaction, Response.ChannelMessageWithSource, reply);
        return followUp(more);
      }
      const thinking = { body: { flags: MessageFlags.Ephemeral } };
      if (isOnCard) await respond(rest, interaction, Response.DeferredMessageUpdate);
      else await respond(rest, interaction, Response.DeferredChannelMessageWithSource, thinking);

      const late = repliesTo(await pending);
      if (Date.now() - began > TOKEN_LIFE_MS) return;
      const first = isOnCard ? undefined : late.shift();
      if (first) {
        // The deferral has made it private, and an edit takes no such flag.
        const body = { ...first.body, flags: MessageFlags.SuppressEmbeds };
        await rest.patch(Routes.webhookMessage(application, token), { ...first, body, auth: false });
      }
      await followUp(late);
    },

    behindButton(pressed) {
      if (!pressed.startsWith(OPENS_FORM)) return { action: pressed };
      const action = pressed.slice(OPENS_FORM.length);
      return { action, form: heldForms.get(action) };
    },
  };
}
