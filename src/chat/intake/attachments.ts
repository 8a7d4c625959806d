import { MAX_ATTACHMENT_BYTES } from "../../engine/start-inputs.js";
import { networkFetch, reasonOfFailure } from "../../network/fetch.js";
import { oneLine } from "../markdown/span.js";
import type { Attachment } from "../platform-port.js";
import type { Context } from "./context.js";
import type { Files } from "./questions.js";

/** A message that starts several workflows is downloaded once. */
const downloads = new WeakMap<Attachment, Promise<Uint8Array>>();

/** Undefined when one of them cannot be had; the sender has then been told. */
export async function download(context: Context, attachments: Attachment[]): Promise<Files | undefined> {
  const { words } = context;
  const files: Files = [];
  const fail = (why: string): Promise<undefined> => context.answer(why).then(() => undefined);
  for (const attachment of attachments) {
    const shown = oneLine(attachment.name, 80);
    if ((attachment.size ?? 0) > MAX_ATTACHMENT_BYTES) return fail(words.attachmentTooLarge(shown));
    const reading = downloads.get(attachment) ?? attachment.read(networkFetch(context.services.config.env));
    downloads.set(attachment, reading);
    const bytes = await reading.catch((error) => oneLine(reasonOfFailure(error), 200).replace(/\.$/, ""));
    if (typeof bytes === "string") return fail(words.attachmentFailed(shown, bytes));
    if (bytes.length > MAX_ATTACHMENT_BYTES) return fail(words.attachmentTooLarge(shown));
    files.push({ name: attachment.name, bytes });
  }
  return namedApart(files);
}

/** An input refers to its file by name, so no two may share one. */
export function namedApart(files: Files): Files {
  const taken = new Set<string>();
  return files.map((file) => {
    let { name } = file;
    for (let copy = 2; taken.has(name); copy++) name = file.name.replace(/(\.[^.]*)?$/, `-${copy}$&`);
    taken.add(name);
    return { ...file, name };
  });
}
