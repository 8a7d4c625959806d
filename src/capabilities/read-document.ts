import { warningMessages } from "../steps/warnings.js";
import { readText } from "../workspace/files.js";
import { requiredText } from "./arguments.js";
import type { BuiltIn } from "./built-in.js";

export const readDocument: BuiltIn = {
  required: ["path"],
  paths: ["path"],
  outputs: {},
  isIdempotent: true,

  async run(call) {
    const notes: string[] = [];
    const reading = { signal: call.context.signal, warn: (text: string) => void notes.push(text) };
    const result = await readText(call.run, requiredText(call, "path"), reading);
    return { result, exact: true, notes, messages: warningMessages(call, notes) };
  },
};
