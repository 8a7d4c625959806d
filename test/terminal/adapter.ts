import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { PassThrough, type Writable } from "node:stream";
import { openTerminal } from "../../adapters/terminal/index.js";
import type { Adapter } from "../chat/stage.js";
import { until } from "../support/chat-driver.js";
import { writeFiles } from "../support/home.js";

const CONVERSATION = "terminal:local";
/** A stream does not mark where a message ends, so the driver goes by how each kind of message opens. */
const OPENING = /\n\n(?=[❓⏰⏳✋✅⚠🚫⌛⏹🕓🔐✏])/u;

/** Drives a terminal through its streams. Everyone is the operator, and an edit is what it prints. */
function terminalDriver() {
  const folder = mkdtempSync(join(tmpdir(), "cuegate-terminal-"));
  let input: Writable;
  let blocks: string[] = [];
  let answered = 0;
  const type = async (line: string) => void input.write(`${line}\n`);
  const prompts = () => blocks.filter((text) => text.includes("Reply to this message")).length;
  const read = (text: string, index: number) => ({
    id: String(index),
    conversation: CONVERSATION,
    text,
    buttons: [...text.matchAll(/\[(\/\d+) ([^\]]+)\](?= {3}|$)/g)].map(([, data, label]) => ({ label, data })),
    files: [...text.matchAll(/^📎 (\/.*)/gmu)].map(([, path]) => ({ name: basename(path), bytes: readFileSync(path) })),
    edits: 0,
  });
  return {
    platform: "terminal",
    violations: [],
    /** A new process has a new screen. */
    wire(stdin, stdout) {
      input = stdin;
      blocks = [];
      answered = 0;
      stdout.on("data", (chunk) => blocks.push(...String(chunk).trimEnd().split(OPENING)));
    },
    config: () => ({}),
    ready: async () => void (await until(() => blocks.some((text) => text.includes("/quit")), "the welcome")),
    person: (name) => ({ name, id: "operator", address: CONVERSATION }),
    async say(_person, _conversation, text, files = []) {
      for (const { name, bytes } of files) {
        writeFiles(folder, { [name]: bytes });
        await type(`/attach ${join(folder, name)}`);
      }
      if (text.startsWith("/")) answered = prompts();
      await type(text);
    },
    press: (_person, { buttons }, label) => type(buttons.find((one) => one.label.includes(label)).data),
    async answer(_person, _conversation, text) {
      await until(() => prompts() > answered, "a question");
      answered = prompts();
      await type(text);
    },
    messages: () => blocks.map(read),
    notices: () => [],
    close: async () => rmSync(folder, { recursive: true }),
  };
}

export const terminalAdapter: Adapter<ReturnType<typeof terminalDriver>> = {
  open: async () => terminalDriver(),
  async connect(app, driver) {
    const streams = { input: new PassThrough(), output: new PassThrough() };
    driver.wire(streams.input, streams.output);
    return openTerminal(app, streams);
  },
  local: { args: ["--chat"], wire: (child, driver) => driver.wire(child.stdin, child.stdout) },
};
