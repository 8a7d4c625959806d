import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { gate, script } from "../chat/stage.js";
import { workflow } from "../support/app.js";
import { openRig } from "./support/rig.js";
import { report, roundsOr, seeded, tally } from "./support/scale.js";

const ROUNDS = roundsOr(6);
const OPEN_MS = 1500;
const JITTER_MS = 20;
const ask = (more) => ({ id: "pick", kind: "ask", fields: [{ name: "word", required: true }], ...more });
const awaited = (more) => ({ id: "ci", kind: "wait", event: "built", match: { run: "{{run.id}}" }, ...more });
const options = { concurrency: "parallel", sequential: true };

test("SIGKILL at random moments loses no timer, answer, event or edit, and uses none twice", async (context) => {
  const steps = [
    { id: "pause", kind: "wait", for: "300ms" },
    ask(),
    awaited(),
    { ...awaited(), id: "again" },
    script("draft", "echo theirs", { idempotent: true }),
    gate("review", { edit: ["draft"] }),
  ];
  const result = "{{steps.pick.word}} {{steps.ci.payload.n}} {{steps.again.payload.n}} {{steps.draft.result}}";
  const files = workflow("flow", steps, { ...options, result });
  const rig = await openRig(context, { files, config: { history: 100_000 } });
  const random = seeded(4);
  /** A caller repeats what got no answer, until the bot is back. */
  const call = (path, body?, key = "") =>
    rig.waitFor(() => rig.api(path, body, key ? { "idempotency-key": key } : {}).catch(() => undefined), path);
  const viewWhen = (run, holds) =>
    rig.waitFor(async () => [(await call(`/api/runs/${run}`)).body].find(holds), `${run} to get further`);

  async function errand(tag: string): Promise<void> {
    const run = (await call("/api/workflows/flow/execute", {}, tag)).body.id;
    const send = (n) => call("/api/events", { name: "built", payload: { run, n } }, `${tag} ${n}`);
    // The first event comes before its step is reached.
    await send(1);
    await viewWhen(run, ({ gates }) => gates[0]?.step === "pick");
    await call(`/api/runs/${run}/answers`, { gate: "pick", values: { word: tag } });
    await viewWhen(run, ({ waits }) => waits[0]?.step === "again");
    await send(2);
    await viewWhen(run, ({ gates }) => gates[0]?.step === "review");
    await call(`/api/runs/${run}/decisions`, { choice: "edit", round: 1, values: { draft: "mine" } });
    await viewWhen(run, ({ gates }) => gates[0]?.round === 2);
    await call(`/api/runs/${run}/decisions`, { choice: "approve", round: 2 });
    expect(await viewWhen(run, ({ finishedAt }) => finishedAt)).toMatchObject({
      status: "done",
      result: `${tag} 1 2 mine`,
    });
  }

  let [kills, errands] = [0, 0];
  async function killAtRandom(): Promise<void> {
    for (await rig.start(); kills < ROUNDS; await rig.start()) {
      await sleep(random() * 600);
      await rig.stop("SIGKILL");
      kills += 1;
    }
  }
  async function keepBusy(): Promise<void> {
    while (kills < ROUNDS) await errand(`t${errands++}`);
  }
  await Promise.all([killAtRandom(), keepBusy(), keepBusy(), keepBusy()]);
  expect((await rig.api("/metrics")).text).toContain(`workflow="flow",status="done"} ${errands}\n`);
  report("Waits: kills; runs", `${kills}; ${errands}`);
});

test("two answers and the deadline race for an ask, two events and the deadline for a wait, and one wins", async (context) => {
  const timeout = OPEN_MS / 1000;
  const files = {
    ...workflow("asks", [ask({ timeout })], { ...options, result: "{{steps.pick.word}}" }),
    ...workflow("waits", [awaited({ timeout })], { ...options, result: "{{steps.ci.payload.word}}" }),
  };
  const rig = await openRig(context, { files, config: { history: 100_000 } });
  await rig.start();
  const random = seeded(5);
  const winners: string[] = [];
  const ended = (run) => rig.waitFor(async () => [await rig.view(run)].find((one) => one.finishedAt), `${run} to end`);
  const around = (deadline, act) =>
    Promise.all(
      ["first", "second"].map(async (word) => {
        await sleep(deadline - JITTER_MS * (random() * 2 - 0.5) - Date.now());
        const sentAt = Date.now();
        return { word, sentAt, ...(await act(word)), answeredAt: Date.now() };
      }),
    );

  async function raceForAsk(): Promise<void> {
    const run = await rig.execute("asks");
    const [{ expiresAt }] = (await rig.api(`/api/runs/${run}/gates`)).body;
    const answers = await around(expiresAt, (word) => rig.api(`/api/runs/${run}/answers`, { values: { word } }));
    const accepted = answers.filter(({ status }) => status !== 409).map(({ word }) => word);
    const { status, result } = await ended(run);
    expect(status === "expired" ? [] : [result], run).toEqual(accepted);
    winners.push(accepted.length > 0 ? "an answer" : "an ask's deadline");
  }

  async function raceForWait(): Promise<void> {
    const run = await rig.execute("waits");
    const [{ expiresAt }] = (await rig.reaches(run, "waiting")).waits;
    const sent = await around(expiresAt, (word) => rig.api("/api/events", { name: "built", payload: { run, word } }));
    const { status, result, error } = await ended(run);
    // An event that was acknowledged in time must count, and one that was sent too late must not.
    if (status === "done") expect(sent.find(({ word }) => word === result).sentAt, run).toBeLessThanOrEqual(expiresAt);
    else
      expect([error, sent.filter(({ answeredAt }) => answeredAt < expiresAt)]).toEqual([
        expect.stringContaining("in time"),
        [],
      ]);
    winners.push(status === "done" ? "an event" : "a wait's deadline");
  }

  let races = 0;
  const lane = async (index: number) => {
    await sleep(index * 200);
    while (races++ < ROUNDS) await Promise.all([raceForAsk(), raceForWait()]);
  };
  await Promise.all(Array.from({ length: 6 }, (_, index) => lane(index)));
  report("Races for asks and waits, by winner", tally(winners));
});
