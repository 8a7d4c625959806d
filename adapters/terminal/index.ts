import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Cuegate } from "../../src/app/app-port.js";
import { commandIn } from "../../src/chat/intake/route.js";
import { bold, code, italic, lines, type Rich } from "../../src/chat/markdown/span.js";
import { THE_OPERATOR } from "../../src/operations/caller.js";
import { messageOf } from "../../src/system/log.js";
import { CONVERSATION, Operator } from "./operator.js";
import { styled, TerminalPlatform } from "./platform.js";
import { Screen, type Streams } from "./screen.js";
import { type Words, wordsIn } from "./words.js";

const FIRST_WORKFLOW = "checkup";
const LOOK_MS = 20;
const DECISION = /^\s*\/(wf\s+)?(approve|revise|reject)(?!\S)/i;

export interface Terminal {
  /** Resolves when the person leaves. Piped input is first worked through, and its runs reach their next stop. */
  closed: Promise<void>;
  close(): Promise<void>;
}

/** A chat with the operator on a pair of streams. */
export function openTerminal(app: Cuegate, streams: Streams): Terminal {
  const { chat } = app;
  const here = app.operations.as({ ...THE_OPERATOR, conversation: CONVERSATION });
  const screen = new Screen(streams);
  const platform = new TerminalPlatform(screen, join(app.config.home, "downloads"));
  const operator = new Operator(app, screen, platform);
  const typed = screen.lines[Symbol.asyncIterator]();
  const words = (): Words => wordsIn(app.config.language);
  const isPiped = !streams.input.isTTY;
  let isOpen = true;

  screen.print(styled(welcome(app, words())));
  screen.lines.on("SIGINT", () => screen.lines.close());
  const detach = chat.attach(platform);

  const runsHere = (...statuses: ("running" | "waiting" | "queued")[]) =>
    here.runs({ conversation: CONVERSATION, statuses, limit: 100 });
  const isPrinted = async (): Promise<boolean> =>
    (await here.messagesHere({ status: "pending" })).every(({ notice }) => notice.kind === "progress");

  /** Whether nothing more will happen here unless someone acts. A run that is queued behind a gate will not start. */
  async function isAtRest(): Promise<boolean> {
    const live = await runsHere("running", "queued");
    if (live.some(({ status }) => status === "running")) return false;
    for (const { id } of live) if ((await here.statusAhead(id)) !== "waiting") return false;
    return true;
  }

  async function hasOpenGate(): Promise<boolean> {
    const views = (await runsHere("running", "waiting")).map(({ id }) => here.view(id, "outline"));
    return (await Promise.all(views)).some((view) => view?.gates.length);
  }

  async function until(holds: () => Promise<boolean>): Promise<void> {
    while (isOpen && !((await holds()) && (await isPrinted()))) await sleep(LOOK_MS);
  }

  /** A person reads before typing. A pipe does not, so a line waits for the card or the question that it is about. */
  function readAhead(text: string): Promise<void> {
    const number = Number(commandIn(text)?.command);
    if (number > 0) return until(async () => platform.actionOf(number) !== undefined || isAtRest());
    return until(async () => !DECISION.test(text) || (await hasOpenGate()) || isAtRest());
  }

  async function converse(): Promise<void> {
    // Cards from before a restart have scrolled away, and their numbers with them.
    if (await hasOpenGate()) await operator.enter("/wf gates");
    for await (const text of typed) {
      if (!isOpen || /^\s*\/(quit|exit)\s*$/i.test(text)) break;
      if (isPiped) await readAhead(text);
      await operator.enter(text).catch((error) => screen.print(styled(words().failed(messageOf(error)))));
    }
    if (isPiped) await until(isAtRest);
  }

  const closed = converse()
    .catch((error) => {
      if (isOpen) app.log.error({}, `The terminal chat has stopped: ${messageOf(error)}`);
    })
    .finally(() => screen.lines.close());
  return {
    closed,
    async close() {
      isOpen = false;
      screen.lines.close();
      detach();
      await closed;
    },
  };
}

function welcome({ catalog }: Cuegate, words: Words): Rich {
  const row = (command: string, about: string): Rich => ["  ", code(command.padEnd(17)), about];
  return lines(
    ["\n", bold(words.title)],
    catalog.find(FIRST_WORKFLOW)?.plan && row(`/wf run ${FIRST_WORKFLOW}`, words.checkup),
    row("/wf list", words.list),
    row("/wf help", words.help),
    row("/attach PATH", words.attach),
    row("/quit", words.quit),
    italic(words.buttons),
  );
}
