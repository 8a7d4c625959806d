import { basename } from "node:path";
import { optionalText } from "../tools/arguments.js";
import { defineTool, noSuchRun, type Tool, ToolError } from "../tools/tool.js";
import { MAX_SNAPSHOT_BYTES } from "../workspace/files.js";
import { fileAt } from "./run-tools.js";
import type { ActingTurn } from "./turn.js";

const LISTED_FILES = 50;

export const sendFileTool = (turn: ActingTurn): Tool =>
  defineTool({
    name: "send_file",
    title: "Send a file",
    description:
      "Sends the person a file with your answer: one in your workspace, or one that a run has shown or sent. Given only a run, it lists that run's files.",
    isReadOnly: false,
    input: {
      path: optionalText("The file's path in your workspace, or its name in the run"),
      run: optionalText("The id of the run that has the file"),
    },
    async act(_caller, { path, run }) {
      const file = run ? await fileOfRun(turn, run, path) : fileAt(turn, path ?? "");
      if ("files" in file) return file;
      const { name, bytes } = file;
      if (turn.files.reduce((sum, { size }) => sum + size, bytes.length) > MAX_SNAPSHOT_BYTES) {
        throw new ToolError("The files of one answer are limited to 50 MiB in all.");
      }
      turn.keyFor("file", run, path);
      const kept = turn.context.keep(name, bytes);
      if (!turn.files.some((one) => one.hash === kept.hash && one.name === kept.name)) turn.files.push(kept);
      return `${name} will be sent with your answer.`;
    },
  });

/** Only what was kept with the run, since its workspace may hold other people's work by now. */
async function fileOfRun(
  { operations }: ActingTurn,
  run: string,
  path: string | undefined,
): Promise<{ name: string; bytes: Uint8Array } | { files: string[] }> {
  const kept = await operations.artifacts(run);
  if (!kept) throw noSuchRun(run);
  const files = [...new Set(kept.map(({ name }) => name))].slice(-LISTED_FILES);
  if (!path) return { files };
  const wanted = kept.findLast(({ name }) => name === path) ?? kept.findLast(({ name }) => basename(name) === path);
  const stored = wanted && (await operations.file(run, wanted.hash));
  if (!stored) throw new ToolError(`${run} has no file "${path}". It has: ${files.join(", ") || "none"}.`);
  if ("withheld" in stored) throw new ToolError(`${path} is withheld: ${stored.withheld}.`);
  return { name: basename(path), bytes: stored.bytes };
}
