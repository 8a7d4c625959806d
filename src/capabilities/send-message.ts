import { ADDRESS } from "../definition/plan.js";
import { asText } from "../definition/render.js";
import { snapshotFiles } from "../workspace/files.js";
import { filesOf, textsOf } from "./arguments.js";
import type { BuiltIn } from "./built-in.js";

export const sendMessage: BuiltIn = {
  required: [],
  optional: ["text", "files", "to"],
  paths: ["files"],
  problemsWith: ({ text, files }) => (text || files ? [] : [{ problem: 'send_message needs "text" or "files"' }]),
  outputs: {},
  // The message is committed with the step, so an attempt that was cut short has sent nothing.
  isIdempotent: true,

  async run(call) {
    const { args, written, run, context } = call;
    const to = textsOf(args.to);
    const wrong = to.find((address) => !ADDRESS.test(address));
    if (wrong) throw new Error(`"${wrong}" is not a conversation: write its platform too, as PLATFORM:ID`);
    const files = snapshotFiles(run, await filesOf(call, "files"), context.keep);
    const text = asText(args.text);
    if (!text.trim() && files.length === 0) return {};
    // A message meant for someone must not fall back on the run's own conversation.
    if (written.to && to.length === 0) throw new Error('"to" is empty, so there is nobody to send it to');
    return { messages: [{ text, files, to: to.length > 0 ? to : undefined }] };
  },
};
