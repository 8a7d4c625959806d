import {
  type APIApplicationCommandBasicOption,
  type APIApplicationCommandSubcommandOption,
  ApplicationCommandOptionType as OptionType,
} from "discord.js";
import type { Parameter, Translated } from "../../src/chat/commands/command.js";
import { COMMANDS, commandCalled } from "../../src/chat/commands/table.js";
import type { Config } from "../../src/config/config.js";

export const WF_DESCRIPTION: Translated = { en: "Run and manage workflows", zh: "运行和管理工作流" };

export function wfOptions(language: Config["language"]): APIApplicationCommandSubcommandOption[] {
  return COMMANDS.map(({ name, about, parameters }) => ({
    type: OptionType.Subcommand,
    name,
    description: about[language].replace(/^./, (first) => first.toUpperCase()),
    options: parameters.map((parameter) => optionOf(parameter, language)),
  }));
}

/** The line that a person would type on a platform without options. */
export function wfText(subcommand: string, values: Record<string, string>): string {
  const parameters = commandCalled(subcommand)?.parameters ?? [];
  const typed = (kind: Parameter["as"], write: (value: string, name: string) => string): string[] =>
    parameters.flatMap(({ name, as }) => (as === kind && values[name] ? [write(values[name], name)] : []));
  return [
    "/wf",
    subcommand,
    ...typed("word", quoted),
    ...typed("pair", (value, name) => `${name}=${quoted(value)}`),
    ...typed("text", (value) => value),
    ...typed("remark", quoted),
  ].join(" ");
}

/** What an option completes to, if anything. */
export function completionOf(option: string): "workflow" | "run" | undefined {
  return option === "workflow" || option === "run" ? option : undefined;
}

function optionOf(
  { name, about, required, as }: Parameter,
  language: Config["language"],
): APIApplicationCommandBasicOption {
  const option = { name, description: about[language], required };
  if (as === "file") return { ...option, type: OptionType.Attachment };
  return { ...option, type: OptionType.String, autocomplete: completionOf(name) !== undefined };
}

/** A backslash at the end would escape the closing quote, so a space follows it. */
function quoted(value: string): string {
  return /^[\w.-]+$/.test(value) ? value : `"${value.replaceAll('"', '\\"').replace(/\\$/, "\\ ")}"`;
}
