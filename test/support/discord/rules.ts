import { demand, demandDistinct, demandText, Refusal } from "./refusal.js";

const MAX_FILE_BYTES = 10 * 1024 * 1024;
const NAME = /^[-_'\p{L}\p{N}\p{sc=Deva}\p{sc=Thai}]{1,32}$/u;
export const OPTION = { subcommand: 1, string: 3, integer: 4, boolean: 5, number: 10, attachment: 11 };

/** `kept` are the files that an edit leaves in place. */
export function checkMessage({ content = "", components = [], nonce, attachments = [] }, files, kept = []): void {
  demandText(content, "content", 2000, 0);
  if (content.trim() === "" && files.length + kept.length + components.length === 0) {
    throw new Refusal(400, 50006, "Cannot send an empty message", { deserved: true });
  }
  if (nonce !== undefined) demandText(String(nonce), "nonce", 25);
  demand(components.length <= 5, "a message has at most 5 rows");
  for (const row of components) demand(row.components.length > 0 && row.components.length <= 5, "a row holds 1 to 5");
  const buttons = components.flatMap((row) => row.components);
  for (const { label, custom_id } of buttons) {
    demandText(label, "label", 80);
    demandText(custom_id, "custom_id", 100);
  }
  demandDistinct(
    buttons.map(({ custom_id }) => custom_id),
    "custom ids",
  );
  demand(files.length <= 10 && attachments.length <= files.length + kept.length, "attachments must match the files");
  if (files.some(({ bytes }) => bytes.length > MAX_FILE_BYTES)) {
    throw new Refusal(413, 40005, "Request entity too large", { deserved: true });
  }
}

export function checkModal({ custom_id, title, components }): void {
  demandText(custom_id, "custom_id", 100);
  demandText(title, "title", 45);
  demand(components.length > 0 && components.length <= 5, "a modal has 1 to 5 components");
  for (const { type, label, description = "", component } of components) {
    demand(type === 18, "an input goes in a Label");
    demandText(label, "label", 45);
    demandText(description, "description", 100, 0);
    demandText(component.custom_id, "custom_id", 100);
    demandText(component.placeholder ?? "", "placeholder", 100, 0);
    demandText(component.value ?? "", "value", 4000, 0);
    if (component.options) checkSelect(component);
  }
  demandDistinct(
    components.map(({ component }) => component.custom_id),
    "custom ids",
  );
}

function checkSelect({ options, required = true, min_values = 1, max_values = 1 }): void {
  demand(options.length > 0 && options.length <= 25, "a menu has 1 to 25 options");
  demand(max_values <= options.length && (!required || min_values > 0), "a menu's least and most do not fit it");
  demand(options.filter((option) => option.default).length <= max_values, "too many options are chosen");
  for (const { label } of options) demandText(label, "an option's label", 100);
  demandDistinct(
    options.map(({ value }) => value),
    "option values",
  );
}

export function checkChoices(choices): void {
  demand(choices.length <= 25, "there are at most 25 choices");
  for (const { name, value } of choices) {
    demandText(name, "a choice's name", 100);
    demandText(String(value), "a choice's value", 100);
  }
}

export function checkCommand(command): void {
  demand(sizeOf(command) <= 8000, "a command has at most 8000 characters");
}

/** Checks a command or an option, and counts its characters. */
function sizeOf({ name, description, options = [], choices = [], autocomplete }): number {
  demand(NAME.test(name) && name === name.toLowerCase(), `"${name}" is no valid name`);
  demandText(description, "description", 100);
  demand(options.length <= 25, "there are at most 25 options");
  demandDistinct(
    options.map((option) => option.name),
    "option names",
  );
  const isOrdered = options.every(({ required }, index) => !required || index === 0 || options[index - 1].required);
  demand(isOrdered, "required options go first");
  demand(!autocomplete || choices.length === 0, "autocomplete excludes choices");
  checkChoices(choices);
  const own = [name, description, ...choices.flatMap((choice) => [choice.name, choice.value])].join("").length;
  return options.reduce((size, option) => size + sizeOf(option), own);
}

/** Whom a send or an edit notifies. Without `allowed_mentions`, that is everyone whom it names. */
export function pingsOf({ content = "", allowed_mentions: allowed = { parse: ["users", "roles", "everyone"] } }) {
  const patterns = { users: /<@!?\d+>/g, roles: /<@&\d+>/g, everyone: /@everyone|@here/g };
  return (allowed.parse ?? []).flatMap((kind) => content.match(patterns[kind]) ?? []);
}
