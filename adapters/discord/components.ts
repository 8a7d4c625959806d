import {
  type APIActionRowComponent,
  type APIButtonComponentWithCustomId,
  type APIModalInteractionResponseCallbackData,
  type APIModalSubmitInteraction,
  type APIStringSelectComponent,
  type APITextInputComponent,
  ButtonStyle,
  ComponentType,
  TextInputStyle,
} from "discord.js";
import { oneLine } from "../../src/chat/markdown/span.js";
import type { Button, Form, FormField, Incoming } from "../../src/chat/platform-port.js";

/** Tells our buttons and modals from a host's. */
const PREFIX = "cuegate:";
const BUTTONS_PER_ROW = 5;

const STYLES = {
  primary: ButtonStyle.Primary,
  success: ButtonStyle.Success,
  danger: ButtonStyle.Danger,
  neutral: ButtonStyle.Secondary,
} as const;

/** Goes on every send and every edit, since an edit does not inherit it. */
export const NO_PINGS = { allowed_mentions: { parse: [] } };

/** Undefined for a component that is not ours. */
export function actionOf(customId: string): string | undefined {
  return customId.startsWith(PREFIX) ? customId.slice(PREFIX.length) : undefined;
}

export function buttonRows(buttons: Button[] = []): APIActionRowComponent<APIButtonComponentWithCustomId>[] {
  return Array.from({ length: Math.ceil(buttons.length / BUTTONS_PER_ROW) }, (_, row) => ({
    type: ComponentType.ActionRow,
    components: buttons.slice(row * BUTTONS_PER_ROW, (row + 1) * BUTTONS_PER_ROW).map(({ label, action, style }) => ({
      type: ComponentType.Button,
      style: STYLES[style],
      label: oneLine(label, 80),
      custom_id: PREFIX + action,
    })),
  }));
}

export function modalOf({ action, title, fields }: Form): APIModalInteractionResponseCallbackData {
  return {
    custom_id: PREFIX + action,
    title: oneLine(title, 45),
    components: fields.map((field) => ({
      type: ComponentType.Label,
      label: oneLine(field.label, 45),
      ...(field.label.length > 45 && { description: oneLine(field.label, 100) }),
      component: inputOf(field),
    })),
  };
}

function inputOf(field: FormField): APITextInputComponent | APIStringSelectComponent {
  const { name, placeholder, required, long, value, options, several } = field;
  const common = { custom_id: name, required, ...(placeholder && { placeholder: oneLine(placeholder, 100) }) };
  if (!options) {
    const style = long ? TextInputStyle.Paragraph : TextInputStyle.Short;
    return { ...common, type: ComponentType.TextInput, style, ...(value && { value }) };
  }
  return {
    ...common,
    type: ComponentType.StringSelect,
    min_values: required ? 1 : 0,
    max_values: several ? options.length : 1,
    options: options.map(({ label, isChosen }, index) => ({ label, value: String(index), default: isChosen })),
  };
}

type Submitted = Pick<Extract<Incoming, { kind: "form" }>, "values" | "chosen">;

export function submittedValues({ data }: APIModalSubmitInteraction): Submitted {
  const values: Record<string, string> = {};
  const chosen: Record<string, number[]> = {};
  for (const part of data.components) {
    if (part.type !== ComponentType.Label) continue;
    const { component } = part;
    if (component.type === ComponentType.TextInput) values[component.custom_id] = component.value;
    if (component.type === ComponentType.StringSelect) chosen[component.custom_id] = component.values.map(Number);
  }
  return { values, chosen };
}
