import {
  type APIApplicationCommandInteractionDataOption,
  type APIChatInputApplicationCommandInteractionData,
  ApplicationCommandOptionType as OptionType,
} from "discord.js";
import type { Attachment, MenuEntry } from "../../src/chat/platform-port.js";
import { inputsByOption } from "./command-definitions.js";
import { attachmentOf } from "./content.js";

/** What a person filled in, by the names of the options. */
export function optionsOf({ options = [], resolved }: APIChatInputApplicationCommandInteractionData): {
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

/** The same under the names of a workflow's inputs, which Discord may not be able to spell. */
export function byInput<Value>({ inputs }: MenuEntry, given: Record<string, Value>): Record<string, Value> {
  const spelt = inputsByOption(inputs);
  return Object.fromEntries(Object.entries(given).map(([option, value]) => [spelt.get(option)?.name ?? option, value]));
}
