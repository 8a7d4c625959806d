import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { ADMIN } from "./world.js";

export const people = fc.constantFrom(["irc:ann", "irc:bob"], [ADMIN, "irc:bob"], ["irc:ann", ADMIN, "irc:bob"]);

/** What people do, in turn. `pick` chooses among the cards that are open then. After the last they approve. */
export const movesOf = (...acts) =>
  fc.array(fc.record({ act: fc.constantFrom("approve", ...acts), pick: fc.nat(7) }), { maxLength: 10, size: "max" });

const MAX_TURNS = 400;

/** Takes a case's runs to their ends. A test's own `acts` are added to deciding, cancelling and changing files. */
export async function play(world, record, moves, { acts = {}, resumes = true } = {}) {
  const all = {
    approve: (card) => world.decide(card, "approve"),
    revise: (card) => world.decide(card, card.buttons.length === 3 ? "revise" : "approve"),
    reject: (card) => world.decide(card, "reject"),
    cancel: (card) => world.say(card.to, `/wf cancel ${card.run}`),
    tamper: (card, pick) => tamper(world, record, card.run, pick),
    ...acts,
  };
  for (let turn = 0; turn < MAX_TURNS; turn++) {
    const cards = world.openCards().filter(({ to }) => !record.removed.has(to));
    const { act, pick } = moves[turn] ?? { act: "approve", pick: 0 };
    if (cards.length > 0) await all[act](cards[pick % cards.length], pick);
    else if (!resumes || !(await resumeOne(world, record))) return;
  }
  throw new Error("the runs never end");
}

/** Does as the bot says: resumes, and from the step that it names if it refuses. */
async function resumeOne(world, record) {
  const run = (await world.runs()).find(
    ({ status, trigger }) => ["partial-failed", "cancelled"].includes(status) && !record.removed.has(trigger.user.id),
  );
  if (!run) return false;
  const person = run.trigger.user.id;
  const before = record.sent.length;
  await world.say(person, `/wf resume ${run.id}`);
  const said = record.sent.slice(before).map(({ text }) => text);
  const step = /from the step "(\w+)"/.exec(said.join())?.[1];
  if (step) await world.say(person, `/wf resume ${run.id} from=${step}`);
  return (await world.runs()).find(({ id }) => id === run.id).resumes !== run.resumes;
}

/** Someone edits a file that a card of this run has shown, whether that card is open or was approved long ago. */
function tamper(world, record, run, pick) {
  const cards = record.cards.filter((card) => card.run === run && record.lanes.get(card.lane).route === "file");
  const card = cards[pick % cards.length];
  const file = card && join(record.runs.get(run).workspace, /out\/\S+\.txt/.exec(card.text)[0]);
  if (file && existsSync(file)) writeFileSync(file, `${world.tagged({ run }, 1)} ${readFileSync(file, "utf8")}`);
}
