import { GAP } from "../../src/chat/markdown/mentions.js";
import type { Button, Outgoing } from "../../src/chat/platform-port.js";

const PRESS_COMMAND = /^\/wf\s+press\s+(\S+)\s*$/;

/** The host obeys some words in outgoing text: it attaches the file after `MEDIA:`, and drops what looks like a tag. */
export function inertText(markdown: string): string {
  return markdown
    .replace(/\b(MEDIA)(?=:)/gi, `$1${GAP}`)
    .replace(/\[\[(?=\s*(reply_to|audio_as_voice|tts))/gi, `[${GAP}[`)
    .replace(/\\</g, `\\<${GAP}`)
    .replace(/^\s*NO(?=\\?_REPLY)/i, `$&${GAP}`);
}

/** For a channel that has no buttons, each becomes a command to copy. Like the button, it is good for one round. */
export function withTypedButtons({ text, buttons = [] }: Outgoing, lead?: string): string {
  const line = ({ label, action }: Button): string => `${label}: \`/wf press ${action}\``;
  return [text, [lead, ...buttons.map(line)].filter(Boolean).join("\n")].filter(Boolean).join("\n\n");
}

export function typedPress(command: string): string | undefined {
  return PRESS_COMMAND.exec(command)?.[1];
}
