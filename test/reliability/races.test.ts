import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { gate, script } from "../chat/stage.js";
import { workflow } from "../support/app.js";
import { openRig } from "./support/rig.js";
import { report, roundsOr, seeded, tally } from "./support/scale.js";

const RACES = roundsOr(8);
const AT_ONCE = 8;
const OPEN_SECONDS = 1.5;
const JITTER_MS = 20;
const VERDICTS = { approve: "Approved by", reject: "Rejected by", expired: "Expired: nobody decided" };
const ENDINGS = { approve: "done", reject: "rejected", expired: "expired" };

const files = workflow(
  "race",
  [gate("review", { timeout: OPEN_SECONDS }), script("after", 'echo "$WF_RUN_ID" >> "$HOME/passed"')],
  { concurrency: "parallel" },
);

test("buttons, the command line, HTTP and the deadline race for a gate, and one wins", async (context) => {
  const platforms = ["telegram", "discord"];
  const rig = await openRig(context, { platforms, people: RACES, files, config: { history: RACES } });
  await rig.start();
  const random = seeded(3);
  /** How long before the deadline each one sets off. A winner starts later next time, which keeps the races close. */
  const leads = { telegram: 0, discord: 0, cli: 100, http: 0 };
  const winners: string[] = [];
  const approved: string[] = [];
  const margins: number[] = [];

  async function race(number: number): Promise<void> {
    const { server, people } = rig.chats[number % 2];
    const person = people[number];
    await server.say(person, person.address, "/wf run race");
    const card = await rig.sees(server, person.address, " · from ");
    const [run] = card.text.match(/race-\d+/);
    const gateNow = async () => (await rig.api(`/api/runs/${run}/gates`)).body[0];
    const { expiresAt } = await gateNow();

    const contenders = {
      async [server.platform](choice) {
        // On a slow machine the card can be first seen after its deadline.
        if (card.buttons.length === 0) return false;
        await server.press(person, card, choice === "approve" ? "Approve" : "Reject");
        const notice = await rig.waitFor(
          () => server.notices(person).find((text) => !/^Started/.test(text)),
          "a notice",
        );
        return notice.startsWith(VERDICTS[choice]);
      },
      async cli(choice) {
        const { refused } = await rig.json(choice, run);
        expect([undefined, "decided", "expired"]).toContain(refused);
        return refused === undefined;
      },
      async http(choice) {
        const { status } = await rig.api(`/api/runs/${run}/decisions`, { choice, round: 1 });
        expect([200, 202, 409]).toContain(status);
        return status !== 409;
      },
    };
    const results = await Promise.all(
      Object.entries(contenders).map(async ([name, decide]) => {
        const choice = random() < 0.5 ? "approve" : "reject";
        await sleep(expiresAt - leads[name] + (random() - 0.5) * 2 * JITTER_MS - Date.now());
        return { name, choice, hasWon: await decide(choice) };
      }),
    );

    const accepted = results.filter(({ hasWon }) => hasWon);
    expect(accepted.length, run).toBeLessThanOrEqual(1);
    const { name: winner, choice } = accepted[0] ?? { name: "deadline", choice: "expired" };
    const { decision, status } = await gateNow();
    expect(decision?.choice ?? status, run).toBe(choice);
    if (decision) expect(decision.by.id, run).toBe(winner === server.platform ? person.address : "operator");
    if (decision) expect(decision.at, run).toBeLessThan(expiresAt);
    await rig.reaches(run, ENDINGS[choice]);
    const isRewritten = ({ id, text, buttons }) =>
      id === card.id && text.includes(VERDICTS[choice]) && buttons.length === 0;
    await rig.waitFor(() => server.messages(person.address).some(isRewritten), `the card of ${run} to say ${choice}`);

    for (const { name } of results) leads[name] += (name === winner ? -3 : 1) * (name === "cli" ? 10 : 1);
    winners.push(winner);
    if (decision) margins.push(expiresAt - decision.at);
    if (choice === "approve") approved.push(run);
  }

  let next = 0;
  await Promise.all(
    Array.from({ length: AT_ONCE }, async (_, lane) => {
      await sleep((lane * OPEN_SECONDS * 1000) / AT_ONCE);
      while (next < RACES) await race(next++);
    }),
  );

  expect(rig.read("passed").split("\n").filter(Boolean).sort()).toEqual(approved.sort());
  expect(rig.output()).not.toMatch(/locked|SQLITE_BUSY|"level":"error"/);
  report("Races, by winner", tally(winners));
  report("Decisions within 25 ms of the deadline", margins.filter((margin) => margin <= 25).length);
});
