import {
  type APIApplicationCommand,
  type APIApplicationCommandBasicOption,
  type APIApplicationCommandOption,
  ApplicationCommandType,
  ApplicationIntegrationType,
  InteractionContextType,
  ApplicationCommandOptionType as OptionType,
} from "discord.js";
import { commandNames } from "../../src/chat/command-names.js";
import { isNeeded } from "../../src/chat/commands/usage.js";
import { oneLine } from "../../src/chat/markdown/span.js";
import type { MenuEntry } from "../../src/chat/platform-port.js";
import type { Config } from "../../src/config/config.js";
import type { Input } from "../../src/definition/plan.js";
import { asText } from "../../src/definition/render.js";
import { WF_DESCRIPTION, wfOptions } from "./wf-command.js";

/** Ends the description of each command of ours. Discord keeps it, so ownership outlasts a crash or a new home. */
const SIGNATURE = " · Cuegate";
const MAX_LABEL = 100;
const MAX_OPTIONS = 25;
const MAX_CHOICES = 25;
/** What is left of a command's 8,000 characters when every name and description is at its longest. */
const CHOICE_CHARACTERS = 8000 - (MAX_OPTIONS + 1) * (32 + MAX_LABEL);

const OPTION_TYPES = {
  str: OptionType.String,
  list: OptionType.String,
  path: OptionType.String,
  repo: OptionType.String,
  int: OptionType.Integer,
  float: OptionType.Number,
  bool: OptionType.Boolean,
  file: OptionType.Attachment,
} as const;

export interface Definition {
  name: string;
  description: string;
  options?: APIApplicationCommandOption[];
}

/** Never on a person's own account, where the bot could not post the run's messages. */
export const COMMAND_SCOPE = {
  type: ApplicationCommandType.ChatInput,
  integration_types: [ApplicationIntegrationType.GuildInstall],
  contexts: [InteractionContextType.Guild, InteractionContextType.BotDM],
};

export function isOurs({ description }: APIApplicationCommand): boolean {
  return description.endsWith(SIGNATURE);
}

export function wfDefinition(name: string, language: Config["language"]): Definition {
  return { name, description: signed(WF_DESCRIPTION[language]), options: wfOptions(language) };
}

export function workflowDefinition(name: string, { workflow, description, inputs }: MenuEntry): Definition {
  let room = CHOICE_CHARACTERS;
  const options = [...inputsByOption(inputs)]
    .sort(([, a], [, b]) => Number(isNeeded(b)) - Number(isNeeded(a)))
    .slice(0, MAX_OPTIONS)
    .map(([option, input]): APIApplicationCommandBasicOption => {
      const common = { name: option, description: describe(input), required: isNeeded(input) };
      const values = choicesOf(input);
      const size = 2 * values.join("").length;
      if (size === 0 || size > room)
        return { ...common, type: OPTION_TYPES[input.type] } as APIApplicationCommandBasicOption;
      room -= size;
      return { ...common, type: OptionType.String, choices: values.map((value) => ({ name: value, value })) };
    });
  return { name, description: signed(description.trim() || workflow), options };
}

export function inputsByOption(inputs: Input[]): Map<string, Input> {
  const spellings = commandNames(
    inputs.map(({ name }) => name),
    "unicode",
  );
  // A word that no command may take, such as `start`, is a good name for an option.
  const spell = (name: string): string => (/^[a-z]{1,32}$/.test(name) ? name : (spellings.get(name) ?? name));
  return new Map(inputs.map((input) => [spell(input.name), input]));
}

/** Equal for a definition and for Discord's copy of it, which adds fields and drops the empty ones. */
export function fingerprint({ name, description, options }: Definition): string {
  const fields = ["name", "description", "type", "required", "autocomplete", "choices", "value", "options"];
  const withoutBlanks = JSON.stringify({ name, description, options }, (_, value: unknown) =>
    value === false || value === null || (Array.isArray(value) && value.length === 0) ? undefined : value,
  );
  return JSON.stringify(JSON.parse(withoutBlanks), fields);
}

function signed(description: string): string {
  return oneLine(description, MAX_LABEL - SIGNATURE.length) + SIGNATURE;
}

function describe({ name, type, description, default: fallback }: Input): string {
  const shown = type === "path" || type === "file" || fallback === undefined ? "" : oneLine(asText(fallback), 30);
  const hint = `${type === "list" ? " (a, b, c)" : ""}${shown && ` [${shown}]`}`;
  return oneLine(description?.trim() || name, MAX_LABEL - hint.length) + hint;
}

/** Empty when Discord cannot show them all. The value is then typed, and checked at admission like any other. */
function choicesOf({ type, enum: allowed = [] }: Input): string[] {
  const values = [...new Set(allowed.map(String))];
  const fits =
    values.length <= MAX_CHOICES && values.every((value) => value !== "" && oneLine(value, MAX_LABEL) === value);
  return fits && type !== "list" && type !== "file" ? values : [];
}
