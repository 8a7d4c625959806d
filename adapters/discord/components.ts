import {
  type APIActionRowComponent,
  type APIButtonComponentWithCustomId,
  type APIModalInteractionResponseCallbackData,
  type APIModalSubmitInteraction,
  ButtonStyle,
  ComponentType,
  TextInputStyle,
} from "discord.js";
import { oneLine } from "../../src/chat/markdown/span.js";
import type { Button, Form } from "../../src/chat/platform-port.js";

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
    components: fields.map(({ name, label, placeholder, required, long }) => ({
      type: ComponentType.Label,
      label: oneLine(label, 45),
      ...(label.length > 45 && { description: oneLine(label, 100) }),
      component: {
        type: ComponentType.TextInput,
        custom_id: name,
        style: long ? TextInputStyle.Paragraph : TextInputStyle.Short,
        required,
        ...(placeholder && { placeholder: oneLine(placeholder, 100) }),
      },
    })),
  };
}

export function submittedValues({ data }: APIModalSubmitInteraction): Record<string, string> {
  return Object.fromEntries(
    data.components.flatMap((part) =>
      part.type === ComponentType.Label && part.component.type === ComponentType.TextInput
        ? [[part.component.custom_id, part.component.value]]
        : [],
    ),
  );
}
