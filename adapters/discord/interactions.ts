import {
  type APIApplicationCommandAutocompleteInteraction,
  type APIApplicationCommandInteractionDataOption,
  type APIChatInputApplicationCommandInteractionData,
  type APIInteraction,
  type APIMessageComponentInteraction,
  type APIModalSubmitInteraction,
  InteractionResponseType,
  InteractionType,
  ApplicationCommandOptionType as OptionType,
  type REST,
} from "discord.js";
import type { Cuegate } from "../../src/app-port.js";
import type { Attachment, Incoming, Sender } from "../../src/chat/platform-port.js";
import { type Answer, createAcknowledger, FORM_PATIENCE_MS, respond, within } from "./acknowledge.js";
import type { Channels } from "./channels.js";
import { inputsByOption } from "./command-definitions.js";
import type { CommandMenu, Target } from "./command-menu.js";
import { actionOf, submittedValues } from "./components.js";
import { attachmentOf, senderOf } from "./incoming.js";
import { completionOf, wfText } from "./wf-command.js";
import { type Words, wordsIn } from "./words.js";

const MAX_SUGGESTIONS = 25;
const MAX_SUGGESTION_LENGTH = 100;
/** The subcommands that ask for what was left out. */
const ASKING = new Set(["run", "revise"]);

interface Setting {
  app: Cuegate;
  rest: REST;
  channels: Channels;
  menu: CommandMenu;
  /** Whether the client gets the text of server messages that do not mention the bot. */
  readsServers: boolean;
}

interface Asker {
  sender: Sender;
  conversation: string;
}

/** Gives the handler of interactions. It leaves a host's alone. */
export function createInteractions(setting: Setting): (interaction: APIInteraction) => Promise<void> {
  const { app, rest, channels, menu } = setting;
  const words = (): Words => wordsIn(app.config.language);
  const { acknowledge, heldForm } = createAcknowledger(rest, words);

  async function ask(incoming: Incoming): Promise<Answer> {
    try {
      const reaction = await app.chat.receive({ ...incoming, forms: true, notices: true });
      return reaction.handled ? reaction : { notice: words().gone };
    } catch (error) {
      app.log.error({ error }, "A Discord interaction could not be taken in");
      return { notice: words().failed };
    }
  }

  function onComponent(
    interaction: APIMessageComponentInteraction | APIModalSubmitInteraction,
    asker: Asker,
  ): Promise<void> {
    const action = actionOf(interaction.data.custom_id);
    if (action === undefined) return Promise.resolve();
    const base = { ...asker, key: `discord:${interaction.id}`, action };
    if (interaction.type === InteractionType.ModalSubmit) {
      return acknowledge(interaction, ask({ ...base, kind: "form", values: submittedValues(interaction) }), {
        modal: false,
      });
    }
    const held = heldForm(action);
    const answer = held ? Promise.resolve(held) : ask({ ...base, kind: "press", messageId: interaction.message.id });
    return acknowledge(interaction, answer, { modal: true });
  }

  function onCommand(interaction: APIInteraction, target: Target, asker: Asker): Promise<void> {
    if (target === "gone") return acknowledge(interaction, Promise.resolve({ notice: words().gone }), { modal: false });
    const { id } = interaction;
    const { subcommand, values, files } = optionsOf(interaction.data as APIChatInputApplicationCommandInteractionData);
    const base = { ...asker, key: `discord:${id}` };
    if (target !== "wf") {
      const inputs = inputsByOption(target.inputs);
      const byInput = <Value>(given: Record<string, Value>): Record<string, Value> =>
        Object.fromEntries(Object.entries(given).map(([option, value]) => [inputs.get(option)?.name ?? option, value]));
      const answer = ask({
        ...base,
        kind: "invoke",
        workflow: target.workflow,
        values: byInput(values),
        files: byInput(files),
      });
      // Discord has already asked for the required inputs.
      return acknowledge(interaction, answer, { modal: false });
    }
    const answer = ask({
      ...base,
      kind: "message",
      id,
      text: wfText(subcommand, values),
      attachments: Object.values(files),
    });
    const needsIntent = subcommand === "bind" && interaction.guild_id !== undefined && !setting.readsServers;
    return acknowledge(interaction, needsIntent ? withIntentNote(answer, asker) : answer, {
      modal: ASKING.has(subcommand),
    });
  }

  async function withIntentNote(pending: Promise<Answer>, asker: Asker): Promise<Answer> {
    const answer = await pending;
    // A stranger is offered no workflows, and should learn nothing here either.
    const isKnown = (await app.chat.suggest(asker, "workflow", "").catch(() => [])).length > 0;
    return isKnown ? { ...answer, notice: [answer.notice, words().mentionMe].filter(Boolean).join("\n") } : answer;
  }

  async function onAutocomplete(
    interaction: APIApplicationCommandAutocompleteInteraction,
    asker: Asker,
  ): Promise<void> {
    const [subcommand] = interaction.data.options;
    const options = subcommand?.type === OptionType.Subcommand ? (subcommand.options ?? []) : [];
    const focused = options.find((option) => "focused" in option && option.focused);
    const what = focused && completionOf(focused.name);
    const names = what && (await within(FORM_PATIENCE_MS, app.chat.suggest(asker, what, String(focused.value))));
    const choices = (names ?? [])
      .filter((name) => name.length <= MAX_SUGGESTION_LENGTH)
      .slice(0, MAX_SUGGESTIONS)
      .map((name) => ({ name, value: name }));
    await respond(rest, interaction, InteractionResponseType.ApplicationCommandAutocompleteResult, {
      body: { choices },
    });
  }

  return async (interaction) => {
    const { member, channel, guild_id: guild } = interaction;
    const user = member?.user ?? interaction.user;
    if (interaction.type === InteractionType.Ping || !user || !channel) return;
    const asker = {
      sender: senderOf(user, member, guild),
      conversation: channels.conversationOf({ channel: channel.id, guild, user: user.id }),
    };
    if (interaction.type === InteractionType.MessageComponent || interaction.type === InteractionType.ModalSubmit) {
      return onComponent(interaction, asker);
    }
    await menu.listed();
    const { name, type, guild_id: commandGuild } = interaction.data;
    const target = menu.targetOf({ name, type, guild: commandGuild });
    if (target === undefined) return;
    if (interaction.type === InteractionType.ApplicationCommandAutocomplete) return onAutocomplete(interaction, asker);
    return onCommand(interaction, target, asker);
  };
}

function optionsOf({ options = [], resolved }: APIChatInputApplicationCommandInteractionData): {
  subcommand: string;
  values: Record<string, string>;
  files: Record<string, Attachment>;
} {
  const [first] = options;
  const subcommand = first?.type === OptionType.Subcommand ? first : undefined;
  const given: APIApplicationCommandInteractionDataOption[] = subcommand ? (subcommand.options ?? []) : options;
  const values: [string, string][] = [];
  const files: [string, Attachment][] = [];
  for (const option of given) {
    const file = option.type === OptionType.Attachment ? resolved?.attachments?.[option.value] : undefined;
    if (file) files.push([option.name, attachmentOf(file)]);
    else if ("value" in option) values.push([option.name, String(option.value)]);
  }
  return {
    subcommand: subcommand?.name ?? "help",
    values: Object.fromEntries(values),
    files: Object.fromEntries(files),
  };
}
