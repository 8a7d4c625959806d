import { demand, Refusal } from "./refusal.js";
import { checkChoices, checkMessage, checkModal, pingsOf } from "./rules.js";
import type { World } from "./world.js";

export const DEADLINE_MS = 3000;
const TOKEN_LIFE_MS = 15 * 60_000;
const EPHEMERAL = 64;

export const INTERACTION = { command: 2, press: 3, autocomplete: 4, form: 5 };
export const RESPONSE = { message: 4, thinking: 5, silent: 6, choices: 8, modal: 9 };

const RESPONSES_TO = {
  [INTERACTION.command]: [RESPONSE.message, RESPONSE.thinking, RESPONSE.modal],
  [INTERACTION.press]: [RESPONSE.message, RESPONSE.thinking, RESPONSE.silent, RESPONSE.modal],
  [INTERACTION.autocomplete]: [RESPONSE.choices],
  [INTERACTION.form]: [RESPONSE.message, RESPONSE.thinking, RESPONSE.silent],
};

/** The one response that an interaction takes, and what its token allows afterwards. */
export function interactionRoutes(world: World) {
  const deserved = true;

  function reply(interaction, body, files, flags = body.flags) {
    checkMessage(body, files);
    const { channel, member } = interaction;
    const { content: text = "", components } = body;
    const message = { id: world.newId(), channel: channel.id, at: world.now(), edits: 0, mentions: pingsOf(body) };
    const shown = flags & EPHEMERAL ? member.notices : channel.messages;
    shown.push({ ...message, text, components, files, flags });
    interaction.replies.push(shown.at(-1));
    return world.messageObject(shown.at(-1));
  }

  function acknowledged(token: string) {
    const interaction = world.interactions.get(token);
    if (!interaction?.response) throw new Refusal(404, 10015, "Unknown Webhook", { deserved });
    if (world.now() - interaction.at > TOKEN_LIFE_MS)
      throw new Refusal(401, 50027, "Invalid Webhook Token", { deserved });
    return interaction;
  }

  return {
    "POST /interactions/{interaction_id}/{interaction_token}/callback"({ body, files }, _id, token: string) {
      const interaction = world.interactions.get(token);
      if (interaction?.response) {
        // A bot that was restarted cannot know that it has answered a repeated event before.
        throw new Refusal(400, 40060, "Interaction has already been acknowledged.", {
          deserved: !interaction.isRepeated,
        });
      }
      const waitedMs = performance.now() - interaction?.sentAt;
      if (!(waitedMs <= DEADLINE_MS)) throw new Refusal(404, 10062, "Unknown interaction", { deserved });
      const { type, data } = body;
      const { payload, member } = interaction;
      demand(RESPONSES_TO[payload.type].includes(type), `response ${type} does not fit interaction ${payload.type}`);
      demand(type !== RESPONSE.silent || payload.message, "there is no message to update");
      if (type === RESPONSE.message) reply(interaction, data, files);
      if (type === RESPONSE.choices) checkChoices(data.choices);
      if (type === RESPONSE.modal) {
        checkModal(data);
        member.modal = { ...data, channel: interaction.channel, message: payload.message };
      }
      interaction.response = body;
      world.acknowledgements.push(waitedMs);
    },
    "POST /webhooks/{webhook_id}/{webhook_token}": ({ body, files }, _application, token: string) =>
      reply(acknowledged(token), body, files),
    "PATCH /webhooks/{webhook_id}/{webhook_token}/messages/@original"({ body, files }, _application, token: string) {
      const interaction = acknowledged(token);
      const { type, data } = interaction.response;
      demand(type === RESPONSE.thinking, "this server edits only a deferred response");
      demand(!(body.flags & EPHEMERAL), "an edit cannot make a message ephemeral");
      return reply(interaction, body, files, data?.flags ?? 0);
    },
  };
}
