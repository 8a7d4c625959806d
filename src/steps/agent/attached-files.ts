import type { Run } from "../../core/state.js";
import { readDocument } from "../../documents/read.js";
import { Unreadable } from "../../documents/unreadable.js";
import { resolveInside } from "../../system/workspace-path.js";
import { imageType } from "./images.js";

/** The text of the attachments that a task names, to follow it, for an agent that cannot open them and would have to guess. */
export async function textsOfAttachments(
  task: string,
  run: Run,
  options: { signal: AbortSignal; warn(text: string): void },
): Promise<string> {
  const parts: string[] = [];
  for (const { name } of run.attachments) {
    if (imageType(name) || !task.includes(name)) continue;
    try {
      const text = await readDocument(resolveInside(run, name, "read"), { ...options, name });
      parts.push(`<file name=${JSON.stringify(name)}>\n${text}\n</file>`);
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      options.warn(`Not read: ${error.message}`);
      parts.push(`[Not read: ${error.message}]`);
    }
  }
  return parts.map((part) => `\n\n${part}`).join("");
}
