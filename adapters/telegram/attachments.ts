import { readFile } from "node:fs/promises";
import { isAbsolute } from "node:path";
import type { Api } from "grammy";
import type { Message } from "grammy/types";
import type { Attachment } from "../../src/chat/platform-port.js";
import type { Fetch } from "../../src/network/fetch.js";
import { isBadRequest, reasonOf, within } from "./failures.js";

const DOWNLOAD_TIMEOUT_MS = 300_000;
/** A message has one of these at most, or an animation together with the same file as a document. */
const EXTENSIONS = {
  document: "bin",
  audio: "mp3",
  video: "mp4",
  voice: "ogg",
  video_note: "mp4",
  live_photo: "mp4",
} as const;

export function attachmentOf(api: Api, message: Partial<Message>): Attachment | undefined {
  const attach = (file: { file_id: string; file_size?: number; file_name?: string }, fallback: string): Attachment => ({
    name: file.file_name ?? fallback,
    size: file.file_size,
    read: (fetch) => download(api, file.file_id, fetch),
  });
  const largest = message.photo?.at(-1);
  if (largest) return attach(largest, `photo-${message.message_id}.jpg`);
  for (const [kind, extension] of Object.entries(EXTENSIONS)) {
    const file = message[kind as keyof typeof EXTENSIONS];
    if (file) return { ...attach(file, `${kind}-${message.message_id}.${extension}`), isVoice: kind === "voice" };
  }
  return undefined;
}

/** The address of a file holds the token, so no error from fetching it is passed on. */
async function download(api: Api, id: string, fetch: Fetch): Promise<Uint8Array> {
  const { file_path: path = "" } = await api.getFile(id, within()).catch((error: unknown) => {
    if (isBadRequest(error, /file is too big/)) throw new Error("Telegram lets a bot download at most 20 MB.");
    throw new Error(`Telegram did not hand over the file: ${reasonOf(error)}.`);
  });
  const bytes = await (isAbsolute(path) ? readFile(path) : fetchFile(api, path, fetch)).catch(() => undefined);
  if (!bytes) throw new Error("The download from Telegram failed.");
  return bytes;
}

/** A self-hosted Bot API server in local mode gives a path on its disk instead. */
async function fetchFile({ token, options }: Api, path: string, fetch: Fetch): Promise<Uint8Array | undefined> {
  const url = `${options?.apiRoot ?? "https://api.telegram.org"}/file/bot${token}/${path}`;
  const response = await fetch(url, { signal: AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS) });
  return response.ok ? new Uint8Array(await response.arrayBuffer()) : undefined;
}
