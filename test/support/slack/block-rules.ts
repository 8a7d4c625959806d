// Block Kit's limits, as the comments of @slack/types give them.
import { Refusal } from "./workspace.js";

/** Undocumented. People report `msg_blocks_too_long` from about here, and sooner for many elements, so the JSON is counted. */
const ALL_TEXT = 13_200;

function need(holds: unknown, why: string, code = "invalid_blocks"): void {
  if (!holds) throw new Refusal(code, { isViolation: true, why });
}

const areUnique = (values: unknown[]) => new Set(values).size === values.length;
const isWithin = (text, most: number) => typeof text === "string" && text.length > 0 && text.length <= most;
const plainText = (object, most: number, what: string) =>
  need(object?.type === "plain_text" && isWithin(object.text, most), `${what} has 1 to ${most} characters`);

const BLOCKS = {
  section: ({ text }) =>
    text.type === "mrkdwn"
      ? need(isWithin(text.text, 3000), "a section has 1 to 3000 characters")
      : plainText(text, 3000, "a section"),
  rich_text({ elements }) {
    need(elements.length > 0, "rich text is empty");
    for (const paragraph of elements) {
      need(/^rich_text_(section|quote|preformatted)$/.test(paragraph.type), "a kind of paragraph");
      need(paragraph.elements.length > 0, "a paragraph is empty");
      for (const { type, text, url } of paragraph.elements) {
        need(type === "text" || (type === "link" && URL.canParse(url)), `a ${type} in rich text`);
        need(isWithin(text, ALL_TEXT), "a text is empty");
      }
    }
  },
  actions({ elements }) {
    need(elements.length > 0 && elements.length <= 25, "1 to 25 buttons");
    need(areUnique(elements.map(({ action_id }) => action_id)), "an action_id is repeated");
    for (const { text, value, style } of elements) {
      plainText(text, 75, "a button");
      need(isWithin(value, 2000) && [undefined, "primary", "danger"].includes(style), "a button's value or style");
    }
  },
  input({ label, element }) {
    const { action_id, placeholder, initial_value, options, initial_option, initial_options } = element;
    plainText(label, 2000, "a label");
    need(isWithin(action_id, 255), "an action_id has 1 to 255 characters");
    if (placeholder) plainText(placeholder, 150, "a placeholder");
    need(initial_value === undefined || isWithin(initial_value, 3000), "a box has 1 to 3000 characters");
    if (!options) return;
    need(options.length > 0 && options.length <= 100 && initial_options?.length !== 0, "1 to 100 options");
    for (const { text } of options) plainText(text, 75, "an option");
    for (const chosen of initial_options ?? [initial_option].filter(Boolean))
      need(JSON.stringify(options).includes(JSON.stringify(chosen)), "a chosen option is one of the options");
  },
};

function checkBlocks(blocks, most: number): void {
  const ids = blocks.flatMap(({ block_id }) => block_id ?? []);
  need(blocks.length <= most, `at most ${most} blocks`);
  need(areUnique(ids) && ids.every((id) => isWithin(id, 255)), "a block_id is repeated or too long");
  for (const block of blocks) BLOCKS[block.type](block);
}

export function checkMessage({ text = "", blocks = [] }): void {
  need(text !== "" || blocks.length > 0, "a message is empty", "no_text");
  need(Buffer.byteLength(text) <= 4000, "a text has at most 4000 bytes", "msg_too_long");
  need(!/<[@!#]/.test(text), "a notification's text mentions someone");
  if (JSON.stringify(blocks).length > ALL_TEXT) throw new Refusal("msg_blocks_too_long");
  checkBlocks(blocks, 50);
}

export function checkView({ title, submit, callback_id, private_metadata, blocks }): void {
  plainText(title, 24, "a modal's title");
  plainText(submit, 24, "a modal's button");
  need(isWithin(callback_id, 255) && private_metadata.length <= 3000, "a modal's ids are too long");
  checkBlocks(blocks, 100);
}
