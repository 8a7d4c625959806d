import {
  type APIApplicationCommandAutocompleteInteraction,
  type APIChatInputApplicationCommandInteractionData,
  type APIInteraction,
  type APIMessageComponentInteraction,
  type APIModalSubmitInteraction,
  InteractionResponseType,
  InteractionType,
  ApplicationCommandOptionType as OptionType,
  type REST,
} from "discord.js";
import type { Cuegate } from "../../src/app/app-port.js";
import { boundWorkflow } from "../../src/chat/bindings.js";
import { callerOf } from "../../src/chat/intake/context.js";
import { lines } from "../../src/chat/markdown/span.js";
import type { Incoming, Sender } from "../../src/chat/platform-port.js";
import { within } from "../../src/system/within.js";
import { type Answer, createAcknowledger, FORM_PATIENCE_MS, respond } from "./acknowledge.js";
import type { Channels } from "./channels.js";
import type { CommandMenu, Target } from "./command-menu.js";
import { actionOf, submittedValues } from "./components.js";
import { byInput, optionsOf } from "./given-options.js";
import { senderOf } from "./incoming.js";
import { lackingPermissions } from "./permissions.js";
import { completionOf, wfText } from "./wf-command.js";
import { type Words, wordsIn } from "./words.js";

const MAX_SUGGESTION_LENGTH = 100;
/** The subcommands that ask for what was left out. */
const ASKING = new Set(["run", "revise", "answer"]);

interface Deps {
  app: Cuegate;
  rest: REST;
  channels: Channels;
  menu: CommandMenu;
  /** Whether the client gets the text of server messages that do not mention the bot. */
  readsServers: boolean;
  forms: boolean;
}

interface Asker {
  sender: Sender;
  conversation: string;
}

/** Gives the handler of interactions. It leaves a host's alone. */
export function createInteractions(deps: Deps): (interaction: APIInteraction) => Promise<void> {
  const { app, rest, channels, menu } = deps;
  const words = (): Words => wordsIn(app.config.language);
  const { acknowledge, behindButton } = createAcknowledger(rest, words);

  async function ask(incoming: Incoming): Promise<Answer> {
    try {
      const { handled, spans, form } = await app.chat.receive({ ...incoming, forms: deps.forms, notices: true });
      return handled ? { notice: spans, form } : { notice: words().gone };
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
      return acknowledge(interaction, ask({ ...base, kind: "form", ...submittedValues(interaction) }), {
        modal: false,
      });
    }
    const { form, ...press } = behindButton(action);
    const answer = form
      ? Promise.resolve({ form })
      : ask({ ...base, ...press, kind: "press", messageId: interaction.message.id });
    return acknowledge(interaction, answer, { modal: true });
  }

  function onCommand(interaction: APIInteraction, target: Target, asker: Asker): Promise<void> {
    if (target === "gone") return acknowledge(interaction, Promise.resolve({ notice: words().gone }), { modal: false });
    const { id } = interaction;
    const { subcommand, values, files } = optionsOf(interaction.data as APIChatInputApplicationCommandInteractionData);
    const base = { ...asker, key: `discord:${id}` };
    const isWf = target === "wf";
    const answer = ask(
      isWf
        ? { ...base, kind: "message", id, text: wfText(subcommand, values), attachments: Object.values(files) }
        : {
            ...base,
            kind: "invoke",
            workflow: target.workflow,
            values: byInput(target, values),
            files: byInput(target, files),
          },
    );
    const needsIntent = isWf && subcommand === "bind" && interaction.guild_id !== undefined && !deps.readsServers;
    const warned = withWarnings(answer, asker, lackingPermissions(interaction), needsIntent).catch(() => answer);
    // For a workflow's own command, Discord has already asked for the required inputs.
    return acknowledge(interaction, warned, { modal: isWf && ASKING.has(subcommand) });
  }

  /** Commands reach the bot even where it can neither post nor read, so this is the one chance to say so. */
  async function withWarnings(
    pending: Promise<Answer>,
    asker: Asker,
    lacking: string[],
    needsIntent: boolean,
  ): Promise<Answer> {
    const answer = await pending;
    if ((lacking.length === 0 && !needsIntent) || !(await app.operations.as(callerOf(asker)).identify()).isAllowed)
      return answer;
    const missesMessages = needsIntent && (await boundWorkflow(app, asker.conversation)) !== undefined;
    const warnings = [
      lacking.length > 0 && words().cannotPost(lacking.join(", ")),
      missesMessages && words().mentionMe,
    ];
    return { ...answer, notice: lines(answer.notice, ...warnings) };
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
