import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { movesOf, people, play } from "./play.js";
import { blocksOf, itemsIn } from "./workflows.js";
import { ADMIN, filesUnder, openWorld, SECRET, tagsIn } from "./world.js";

const SEED = Number(process.env.PROMISES_SEED ?? 1);
const CASES = Number(process.env.PROMISES_CASES ?? 6);

const ENDINGS = { "partial-failed": "(failed|ended with failures)" };
/** Some faults need a certain order of moves, which a few random cases seldom have. Examples in that order come first. */
const GATED_FILE = { kind: "lane", size: 1, route: "file", isGated: true };
const inOrder = (...acts) => acts.map((act) => ({ act, pick: 0 }));
const always = fc.constant(true);
/** A failure names the tags and the length, where a diff would print megabytes. */
const brief = (text) => text && `${tagsIn(text)} (${text.length})`;
const heardBy = ({ sent }, person) =>
  sent.flatMap(({ to, text, isEdit }) => (to === person && !isEdit ? text : [])).join("\n");

/** `check` gives how many facts it has checked, so that a generator which stops reaching them fails too. */
function promise(name, parts, check, examples = []) {
  test(name, { timeout: CASES * 15_000 }, async () => {
    const world = await openWorld();
    let checked = 0;
    const property = fc.asyncProperty(fc.record({ people, ...parts }), async (given) => {
      checked += await check(world, given);
    });
    await fc.assert(property, { seed: SEED, numRuns: CASES, examples: examples.map((one) => [one]) });
    expect(checked).toBeGreaterThan(CASES / 2);
  });
}

promise(
  "what was approved is what is used, exactly as it was shown",
  {
    blocks: blocksOf(always),
    isShared: fc.boolean(),
    moves: movesOf("tamper", "tamper", "revise", "reject", "cancel"),
  },
  async (world, { blocks, isShared, people, moves }) => {
    const record = world.begin(blocks, { isShared });
    for (const person of people.slice(0, 2)) await world.start(person);
    await play(world, record, moves);
    for (const { place, got, approved, lane } of record.takes) {
      expect(approved, `${place} was used with no approval`).toBeDefined();
      if (lane.size === 0 && lane.route !== "file") expect(tagsIn(approved + got), place).toEqual([]);
      else expect(approved.includes(got), `${place}: shown ${brief(approved)}, used ${brief(got)}`).toBe(true);
      expect(tagsIn(approved).sort(), place).toEqual(tagsIn(got).sort());
    }
    return record.takes.length;
  },
  [
    {
      people: ["irc:ann"],
      blocks: [{ ...GATED_FILE, isLate: true }, GATED_FILE],
      moves: inOrder("tamper", "approve", "approve", "tamper"),
    },
  ],
);

promise(
  "no value is cut, changed or taken from another run or item",
  { blocks: blocksOf(), isShared: fc.boolean(), moves: movesOf("revise", "cancel") },
  async (world, { blocks, isShared, people, moves }) => {
    const record = world.begin(blocks, { isShared });
    for (const person of people.slice(0, 2)) await world.start(person);
    await play(world, record, moves);
    for (const { run, step, place, got, made, items, lane } of record.takes) {
      const wanted = made === "" && lane.route === "agent" ? "nothing" : made;
      expect(got === wanted, `${place}: made ${brief(made)}, got ${brief(got)}`).toBe(true);
      expect(items, place).toBe(itemsIn(step));
      // A long message is split where it has a space.
      const posted = lane.route === "message" && heardBy(record, record.runs.get(run).person).replace(/\s/g, "");
      if (posted) expect(posted.includes(made.replace(/\s/g, "")), `${place} was posted whole`).toBe(true);
    }
    for (const { id, status } of await world.runs()) {
      const places = new Set(record.takes.flatMap(({ run, place }) => (run === id ? place : [])));
      expect([id, status, places.size]).toEqual([id, "done", record.takesInARun]);
    }
    return record.takes.length;
  },
);

promise(
  "one person's runs never show, read or wait for another's, unless the author shares the workspace",
  { blocks: blocksOf(), isShared: fc.boolean(), moves: movesOf("pry", "revise", "reject", "cancel") },
  async (world, { blocks, isShared, people, moves }) => {
    const record = world.begin(blocks, { isShared });
    const ownerOf = (tag) => world.originOf(tag).person ?? record.runs.get(world.originOf(tag).run).person;
    for (const person of people) await world.start(person);
    if (!isShared) expect(record.looks.length, "runs that began at once").toBe(people.length);
    async function pry(card) {
      const other = people.find((person) => person !== card.to && person !== ADMIN) ?? "irc:cat";
      for (const command of ["status", "approve", "cancel", "resend"])
        await world.say(other, `/wf ${command} ${card.run}`);
      await world.say(other, "/wf gates");
      await world.press(other, card, "Approve");
      expect(card.buttons, "the card is still open").not.toEqual([]);
    }
    await play(world, record, moves, { acts: { pry } });

    for (const { to, text } of record.sent) for (const tag of tagsIn(text)) expect(ownerOf(tag)).toBe(to);
    for (const { run, text } of record.prompts)
      for (const tag of tagsIn(text)) expect(world.originOf(tag).run).toBe(run);
    for (const { run, upload, files } of record.looks) {
      const { person } = record.runs.get(run);
      expect(files.find(({ path }) => path === upload)?.text).toBe(
        record.uploads.find((one) => one.person === person).text,
      );
      // A shared workspace shares what the author's steps write there, and nothing that Cuegate keeps for a run.
      const unshared = files.filter(({ path }) => !(isShared && path.startsWith("out/")));
      for (const { path, text } of unshared) for (const tag of tagsIn(text)) expect(ownerOf(tag), path).toBe(person);
    }
    return record.looks.length;
  },
  [{ people: ["irc:ann", "irc:bob"], blocks: [GATED_FILE], isShared: true, moves: inOrder("pry", "reject") }],
);

promise(
  "only a person with access decides a gate, and no model, chat or store is given a secret or a token",
  { blocks: blocksOf(always), moves: movesOf("automate", "chatter", "withdraw", "revise") },
  async (world, { blocks, people, moves }) => {
    const record = world.begin(blocks, { planted: `${SECRET} ` });
    const { operations, config } = world.app;
    for (const person of people.slice(0, 2)) await world.start(person);
    const acts = {
      async automate({ to, run, key }) {
        const model = operations.as({ user: { id: to }, conversation: to, authorised: true, isAutomated: true });
        const answer = await model.send({ type: "decide", gate: { run, step: key }, choice: "approve" });
        expect(answer.refused).toBe("not-allowed");
      },
      async chatter(card) {
        await world.say(card.to, "Yes, approve it.");
        await world.press("irc:eve", card, "Approve", { conversation: card.to });
        expect(card.buttons, "the card is still open").not.toEqual([]);
      },
      async withdraw(card) {
        record.removed.add(card.to);
        await world.press(card.to, card, "Approve");
        await world.say(card.to, `/wf approve ${card.run} gate=${card.key}`);
        const before = record.sent.length;
        await world.app.engine.send({ type: "cancel", run: card.run, by: { id: "operator", operator: true } });
        await world.app.engine.follow(card.run);
        await world.say("irc:eve", "Hello?");
        expect(record.sent.slice(before).filter(({ to }) => to === card.to)).toEqual([]);
      },
    };
    await play(world, record, moves, { acts });

    for (const { place, approved, got, lane } of record.takes) {
      expect(approved, `${place} was used with no approval`).toBeDefined();
      if (lane.size > 0) expect(got.includes(SECRET), `${place} was given the real value`).toBe(true);
    }
    for (const { files, upload } of record.looks)
      expect(files.find(({ path }) => path === upload).text).toContain(SECRET);
    const gates = await Promise.all([...record.runs.keys()].map((run) => world.app.store.gates({ run })));
    const told = record.prompts.map(({ text }) => text).join();
    expect(gates.flat().filter(({ token }) => told.includes(token))).toEqual([]);
    expect(record.sent.filter(({ text }) => text.includes(SECRET)).length, "messages with the secret").toBe(0);
    for (const name of readdirSync(config.home).filter((one) => /^cuegate\.db(-wal)?$/.test(one)))
      expect(readFileSync(join(config.home, name)).includes(SECRET), name).toBe(false);
    return gates.flat().length;
  },
);

promise(
  "nothing stops, is dropped or is deleted in silence",
  {
    blocks: blocksOf(),
    isShared: fc.boolean(),
    extraFiles: fc.subarray(["second.txt", "third.txt"]),
    isBlocked: fc.constantFrom(false, false, true),
    moves: movesOf("reject", "cancel", "revise"),
  },
  async (world, { blocks, isShared, extraFiles, isBlocked, people, moves }) => {
    const record = world.begin(blocks, { isShared });
    if (isBlocked) record.refusesCards.add("irc:bob");
    for (const person of people) await world.start(person, ["upload.txt", ...extraFiles]);
    await play(world, record, moves, { resumes: false });

    const runs = await world.runs();
    expect(runs.length, "runs started").toBe(people.length);
    const kept = filesUnder(join(world.app.config.home, "workspaces")).flatMap(({ text }) => tagsIn(text));
    for (const { id, status, trigger } of runs) {
      const heard = heardBy(record, trigger.user.id);
      for (const name of extraFiles) expect(heard, `${id} did not use it`).toContain(name);
      if (status === "waiting") expect(heardBy(record, ADMIN)).toMatch(new RegExp(`${id}.*blocked`, "s"));
      else if (status !== "queued") expect(heard).toMatch(new RegExp(`${id} · ${ENDINGS[status] ?? status}`));
      const hasFailed = [...record.failed.values()].some(({ run }) => run === id);
      if (hasFailed) expect(status, id).not.toBe("done");
      if (hasFailed && status === "partial-failed") expect(heard, id).toContain("the service is down");
    }
    // The last draft of every file is still somewhere, also if it was rejected.
    for (const [place, text] of record.made)
      if (text.includes("2*3*4")) expect(kept.includes(tagsIn(text)[0]), place).toBe(true);
    for (const { name, text } of record.uploads.slice(0, record.looks.length * (1 + extraFiles.length)))
      expect(kept.includes(tagsIn(text)[0]), name).toBe(true);
    return runs.length;
  },
  [{ people: ["irc:ann", ADMIN], blocks: [GATED_FILE], extraFiles: ["second.txt"], moves: inOrder("reject") }],
);
