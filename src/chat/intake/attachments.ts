import type { Plan } from "../../definition/plan.js";
import { MAX_ATTACHMENT_BYTES } from "../../engine/start-inputs.js";
import { excerptOf } from "../excerpt.js";
import type { Attachment } from "../platform-port.js";
import type { Context } from "./context.js";
import type { PendingStart } from "./question-records.js";
import type { Files } from "./questions.js";

/** A message that starts several workflows is downloaded once. */
const downloads = new WeakMap<Attachment, Promise<Uint8Array>>();

/** Undefined when one of them cannot be had; the sender has then been told. */
export async function download(context: Context, attachments: Attachment[]): Promise<Files | undefined> {
  const files: Files = [];
  for (const attachment of attachments) {
    const bytes = await bytesOf(attachment, context);
    if (typeof bytes === "string") return context.answer(bytes).then(() => undefined);
    files.push({ name: attachment.name, bytes });
  }
  return namedApart(files);
}

/** The file, or what to tell its sender. */
export async function bytesOf(
  attachment: Attachment,
  { services, words }: Pick<Context, "services" | "words">,
): Promise<Uint8Array | string> {
  const shown = excerptOf(services, attachment.name, 80);
  if ((attachment.size ?? 0) > MAX_ATTACHMENT_BYTES) return words.attachmentTooLarge(shown);
  // On newer Nodes its imports cost 15 MB, which a program that downloads nothing need not pay.
  const { networkFetch, reasonOfFailure } = await import("../../network/fetch.js");
  const reading = downloads.get(attachment) ?? attachment.read(networkFetch(services.config.env));
  downloads.set(attachment, reading);
  try {
    const bytes = await reading;
    return bytes.length > MAX_ATTACHMENT_BYTES ? words.attachmentTooLarge(shown) : bytes;
  } catch (error) {
    return words.attachmentFailed(shown, excerptOf(services, reasonOfFailure(error), 200).replace(/\.$/, ""));
  }
}

export function transcriptOf(attachments: Attachment[]): string {
  return attachments.flatMap(({ transcript }) => transcript ?? []).join("\n");
}

/** For where a voice note counts as text, and so must not fill a `file` input as well. */
export function withoutTranscripts(attachments: Attachment[]): Attachment[] {
  return attachments.filter(({ transcript }) => transcript === undefined);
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

/** Those that fill no input, unless the workflow finds its files otherwise: a session is told of all, and a step may read `uploads`. */
export function unusedFiles(plan: Plan, given: PendingStart["inputs"], files: Files): Files {
  if (files.length === 0 || plan.mode === "session" || /\buploads\b/.test(JSON.stringify(plan))) return [];
  const inputs = plan.inputs.filter(({ type }) => type === "file");
  const spare = files.filter((file) => !inputs.some(({ name }) => given[name] === file.name));
  return spare.slice(inputs.filter(({ name }) => !given[name]).length);
}

export const namesOf = (context: Context, files: { name: string }[]): string =>
  files.map(({ name }) => context.excerpt(name, 80)).join(", ");
