import type { ActionsBlock, InputBlock, KnownBlock, ModalView, PlainTextElement } from "@slack/web-api";
import { oneLine } from "../../src/chat/markdown/span.js";
import type { Button, Form, FormField, Outgoing } from "../../src/chat/platform-port.js";
import { clip } from "../../src/system/shorten.js";
import { escaped } from "./mrkdwn.js";
import { richText } from "./rich-text.js";
import type { Words } from "./words.js";

/** Slack's limit for a text in a block. It keeps a message far from the undocumented limit on all of them together. */
export const MAX_TEXT_LENGTH = 3000;
/** Escaped, this still fits the 4,000 characters that an edit may have. */
const PREVIEW_LENGTH = 600;
const STYLES = { primary: "primary", success: "primary", danger: "danger", neutral: undefined } as const;
/** Begins the id of our buttons' block. The rest is the thread of their conversation, which not every press names. */
const BUTTONS_IN = "cuegate:";

/** A preview would have Slack fetch whatever address a model wrote. */
export const NO_PREVIEWS = { unfurl_links: false, unfurl_media: false };

export type Content = { text: string; blocks: KnownBlock[]; mrkdwn: false; parse: "none" };

const label = (text: string, length: number): PlainTextElement => ({
  type: "plain_text",
  text: oneLine(text, length) || "…",
  emoji: false,
});

/** `text` is what a notification shows. */
export function contentOf({ text, plain, buttons = [] }: Outgoing, thread = ""): Content {
  const blocks = [...richText(text), ...(buttons.length > 0 ? [buttonBlock(buttons, thread)] : [])];
  return { text: escaped(clip(plain, PREVIEW_LENGTH)), blocks, mrkdwn: false, parse: "none" };
}

export const threadOfButtons = (blockId: string): string | undefined => blockId.slice(BUTTONS_IN.length) || undefined;

function buttonBlock(buttons: Button[], thread: string): ActionsBlock {
  return {
    type: "actions",
    block_id: BUTTONS_IN + thread,
    elements: buttons.map((button, index) => ({
      type: "button",
      action_id: String(index),
      text: label(button.label, 75),
      value: button.action,
      style: STYLES[button.style],
    })),
  };
}

/** `above` says what was wrong with the last answer. */
export function modalOf(form: Form, conversation: string, words: Words, above: KnownBlock[]): ModalView {
  // A modal's title has 24 characters, so a longer one is repeated whole inside.
  const heading: KnownBlock[] = form.title.length > 24 ? [{ type: "section", text: label(form.title, 3000) }] : [];
  // Slack keeps what was typed in a block whose id stays the same, whatever the new form holds.
  const version = Date.now().toString(36);
  return {
    type: "modal",
    callback_id: form.action,
    private_metadata: conversation,
    title: label(form.title, 24),
    submit: label(words.submit, 24),
    blocks: [...heading, ...above, ...form.fields.map((field, index) => inputOf(field, `${version}-${index}`))],
  };
}

function inputOf(field: FormField, id: string): InputBlock {
  return {
    type: "input",
    block_id: id,
    label: label(field.label, 2000),
    optional: !field.required,
    element: elementOf(field),
  };
}

function elementOf({ name, placeholder, long, value, options, several }: FormField): InputBlock["element"] {
  const common = { action_id: name, placeholder: placeholder ? label(placeholder, 150) : undefined };
  if (!options) {
    const multiline = long || value?.includes("\n");
    return { ...common, type: "plain_text_input", multiline, initial_value: value || undefined };
  }
  const all = options.map((option, index) => ({ text: label(option.label, 75), value: String(index) }));
  const chosen = all.filter((_, index) => options[index]?.isChosen);
  return several
    ? { ...common, type: "multi_static_select", options: all, initial_options: chosen.length > 0 ? chosen : undefined }
    : { ...common, type: "static_select", options: all, initial_option: chosen[0] };
}
