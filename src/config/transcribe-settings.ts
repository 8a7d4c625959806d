import * as z from "zod/mini";
import { text, url, variables, words } from "./fields.js";

/** What turns voice notes into text: a server with OpenAI's transcription API, or a program. */
export const transcribeSchema = z
  .object({
    model: z.optional(text),
    baseUrl: z.optional(url),
    apiKey: z.optional(text),
    language: z.optional(text),
    command: z.optional(words),
    env: variables,
  })
  .check(
    z.refine(({ model, command }) => (model === undefined) !== (command === undefined), {
      error: "transcribe needs either model or command",
    }),
    z.refine(({ command }) => !command || command.length > 1 || !/^\S+ +[-{]/.test(command[0] ?? ""), {
      error: 'a program and its arguments are a list, such as [whisper-cli, -f, "{file}"]',
    }),
  );
