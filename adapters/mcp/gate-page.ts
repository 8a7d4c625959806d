import { randomBytes, randomInt } from "node:crypto";
import { readdir, rm, stat, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join, sep } from "node:path";
import { oneLine } from "../../src/chat/markdown/span.js";
import type { Gate } from "../../src/core/wait.js";
import type { CallerOperations } from "../../src/operations/operations-port.js";
import { fieldText, gateProgress, gateWarnings } from "../../src/operations/wait-text.js";
import { inert } from "../../src/system/inert-text.js";
import { clip } from "../../src/system/shorten.js";
import { widthOf } from "../../src/system/text-width.js";

/** All of a form's message that can be counted on. A host may hide the rest, and does not say so to a server. */
const SURE = { lines: 2, width: 70 };
const TITLE_LENGTH = 50;
const MAX_SHOWN = 20_000;
/** Longer than any form stays open. Another server on this home may be showing a newer file. */
const ABANDONED_MS = 24 * 60 * 60_000;

/** What a person is shown of a gate. */
export interface GatePage {
  message: string;
  /** Set when the host may hide some of it. It stands after the last word, so knowing it shows that the end was seen. */
  code?: string;
  /** Where all of it is, when the host may hide some. */
  path?: string;
  close(): Promise<void>;
}

/** A gate that may not fit is also written to a file, which the first two lines of its message name. */
export async function openPage(gate: Gate, person: CallerOperations, home: string): Promise<GatePage> {
  // Many hosts are terminals.
  const heading = inert(`${gate.title} (${gate.run}, round ${gate.round})`);
  const body = inert(await bodyOf(gate, person)).trimEnd();
  const short = [heading, body].filter(Boolean).join("\n");
  const lines = short.split("\n", SURE.lines + 1);
  if (lines.length <= SURE.lines && lines.every((line) => widthOf(line) <= SURE.width))
    return { message: short, close: async () => {} };

  // An answer approves nothing, so it needs no proof of reading.
  const code = gate.asks ? undefined : String(randomInt(100, 1000));
  const whole = [heading, body, code && `To approve, enter the code ${code}.`].filter(Boolean).join("\n\n");
  const file = join(home, `.gate-${randomBytes(2).toString("hex")}.txt`);
  await writeFile(file, `${whole}\n`, { mode: 0o600 });
  const path = file.startsWith(homedir() + sep) ? `~${file.slice(homedir().length)}` : file;
  const shown = whole.length > MAX_SHOWN ? `${clip(whole, MAX_SHOWN)}\n\nThe rest is in ${path}` : whole;
  const message = `${inert(oneLine(gate.title, TITLE_LENGTH))} Read it all in:\n${path}\n\n${shown}`;
  return { message, code, path, close: () => rm(file, { force: true }) };
}

/** Deletes the files of servers that were killed with a form open. */
export async function removeAbandonedPages(home: string): Promise<void> {
  for (const name of (await readdir(home)).filter((one) => /^\.gate-[\da-f]{4}\.txt$/.test(one))) {
    const file = join(home, name);
    if (Date.now() - (await stat(file)).mtimeMs > ABANDONED_MS) await rm(file, { force: true });
  }
}

async function bodyOf(gate: Gate, person: CallerOperations): Promise<string> {
  const { run, summary, files, failures, failureCount, asks = [] } = gate;
  const texts: string[] = [];
  for (const file of files) texts.push(`── ${file.name}\n${await person.fileText(run, file)}`);
  const parts = [
    ...gateWarnings(gate),
    ...gateProgress(gate),
    failureCount > 0 &&
      `Failures so far (${failureCount}): ${clip(failures.map(({ step, error }) => `${step}: ${error}`).join("; "), 500)}`,
    summary,
    ...texts,
    ...asks.filter(({ options }) => options).map(fieldText),
  ];
  return parts.filter(Boolean).join("\n\n");
}
