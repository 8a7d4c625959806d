import { RecordSpace } from "../engine/record-space.js";
import type { InterfaceServices } from "../operations/operations-port.js";
import { contentHash } from "../system/content-hash.js";
import type { Button } from "./platform-port.js";
import type { Words } from "./words/words.js";

/** What a button does. Its letter goes in the action, which has to be short. */
const VERBS = {
  approve: { letter: "a", style: "success" },
  revise: { letter: "v", style: "primary" },
  reject: { letter: "r", style: "danger" },
  cancel: { letter: "c", style: "neutral" },
  resume: { letter: "u", style: "primary" },
  resumeLatest: { letter: "U", style: "primary" },
  resumeSame: { letter: "S", style: "neutral" },
  resend: { letter: "s", style: "primary" },
  allow: { letter: "y", style: "success" },
  allowForRun: { letter: "Y", style: "primary" },
  choose: { letter: "Q", style: "neutral" },
  deny: { letter: "n", style: "danger" },
  accept: { letter: "j", style: "primary" },
  unschedule: { letter: "x", style: "neutral" },
  edit: { letter: "e", style: "primary" },
  answer: { letter: "w", style: "primary" },
  pick: { letter: "p", style: "neutral" },
  field: { letter: "i", style: "neutral" },
  next: { letter: "b", style: "success" },
  submit: { letter: "k", style: "success" },
  values: { letter: "m", style: "primary" },
  useAsRevision: { letter: "o", style: "primary" },
  useAsEdit: { letter: "t", style: "primary" },
  begin: { letter: "g", style: "neutral" },
  fill: { letter: "f", style: "primary" },
} as const;

export type Verb = keyof typeof VERBS;

/** Holds the ids of runs that are too long for an action, or not ASCII, under their hashes. */
const ALIASES = new RecordSpace<string>("chat-run-aliases");
const ALIAS_KEPT_MS = 365 * 24 * 60 * 60_000;

export const actionOf = (verb: Verb, subject: string): string => `cg:${VERBS[verb].letter}:${subject}`;

export function readAction(action: string): { verb: Verb; subject: string } | undefined {
  const [, letter, subject = ""] = /^cg:(\w):([\w.#-]{1,35})$/.exec(action) ?? [];
  const verb = (Object.keys(VERBS) as Verb[]).find((name) => VERBS[name].letter === letter);
  return verb && { verb, subject };
}

export function buttonFor(verb: Verb & keyof Words["button"], subject: string, words: Words): Button {
  return { label: words.button[verb], action: actionOf(verb, subject), style: VERBS[verb].style };
}

/** What stands for a run in an action. */
export async function subjectForRun({ operations }: InterfaceServices, run: string): Promise<string> {
  if (/^[\w.-]{1,35}$/.test(run)) return run;
  const key = `#${contentHash(run).slice(0, 24)}`;
  if ((await operations.records.get(ALIASES, key)) === undefined) {
    await operations.commit({ records: [ALIASES.put(key, run, Date.now() + ALIAS_KEPT_MS)] });
  }
  return key;
}

export async function runForSubject({ operations }: InterfaceServices, subject: string): Promise<string> {
  return subject.startsWith("#") ? ((await operations.records.get(ALIASES, subject)) ?? subject) : subject;
}
