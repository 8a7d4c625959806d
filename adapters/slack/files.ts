import { setTimeout as sleep } from "node:timers/promises";
import type { Attachment, OutgoingFile } from "../../src/chat/platform-port.js";
import { networkFetch } from "../../src/network/fetch.js";
import type { Api } from "./api.js";
import { asDeliveryError, missingScope } from "./failures.js";

const TRANSFER_TIMEOUT_MS = 300_000;
/** The pauses between looks at whether an upload has appeared. After the last, the next message goes ahead of it. */
const SHARING_WAITS_MS = [100, 400, 1000, 1500];

export interface SlackFile {
  id: string;
  name?: string;
  title?: string;
  size?: number;
  mimetype?: string;
  mode?: string;
  subtype?: string;
  is_external?: boolean;
  url_private?: string;
  shares?: Record<string, Record<string, { ts: string }[]>>;
}

const fileInfo = async (api: Api, id: string): Promise<SlackFile> =>
  (await api.call<{ file: SlackFile }>("files.info", { file: id })).file;

/** Uploads a file and gives its id. Nothing shows until it is shared, so a failure here leaves no copy. */
export async function upload(api: Api, { name, bytes }: OutgoingFile): Promise<string> {
  try {
    const request = { filename: name, length: bytes.length };
    const slot = await api.call<{ upload_url: string; file_id: string }>("files.getUploadURLExternal", request);
    const response = await networkFetch(api.access().env)(slot.upload_url, {
      method: "POST",
      headers: { "content-type": "application/octet-stream" },
      body: bytes as Uint8Array<ArrayBuffer>,
      signal: AbortSignal.timeout(TRANSFER_TIMEOUT_MS),
    });
    await response.body?.cancel();
    if (!response.ok) throw new Error(`its file server answered HTTP ${response.status}`);
    return slot.file_id;
  } catch (error) {
    throw asDeliveryError(error, false);
  }
}

/** Slack scans a file before it shows it. Waiting for that keeps a file above the card that is about it. */
export async function messageOfFile(api: Api, id: string, channel: string): Promise<string | undefined> {
  for (const waitMs of SHARING_WAITS_MS) {
    await sleep(waitMs);
    const file = await fileInfo(api, id).catch(() => undefined);
    if (!file) return undefined;
    const [share] = Object.values(file.shares ?? {}).flatMap((byChannel) => byChannel[channel] ?? []);
    if (share) return share.ts;
  }
  return undefined;
}

export function attachmentOf(api: Api, file: SlackFile): Attachment {
  return {
    name: file.name || file.title || file.id,
    size: file.size,
    isVoice: file.subtype === "slack_audio",
    isPaste: file.mode === "snippet" && file.title === "Untitled",
    async read(fetch) {
      // In a channel that is shared with another company, an event has only the file's id.
      const { url_private: address = "", mimetype } = file.url_private ? file : await fileInfo(api, file.id);
      if (!api.isSlacks(address)) throw new Error("Slack does not hold its content");
      const response = await fetch(address, {
        headers: { authorization: `Bearer ${api.access().token}` },
        signal: AbortSignal.timeout(TRANSFER_TIMEOUT_MS),
      });
      // A token that may not read files gets the sign-in page, as if it were the file.
      const isPage = response.headers.get("content-type")?.startsWith("text/html") && mimetype !== "text/html";
      if (response.ok && !isPage) return new Uint8Array(await response.arrayBuffer());
      await response.body?.cancel();
      const { message, fix } = missingScope("files:read");
      throw new Error(response.ok ? `${message} ${fix}` : `Slack answered HTTP ${response.status}`);
    },
  };
}
