import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { isRunning } from "../agents/processes.js";
import { serveModel } from "../support/model.js";
import { type BotState, Errand } from "./support/errand.js";
import { commandAgent, ledgerFaults, ledgerFiles, note, readLedger } from "./support/ledger.js";
import { openRig, type Rig } from "./support/rig.js";
import { report, roundsOr, seeded, spread, tally } from "./support/scale.js";
import { senders } from "./support/senders.js";
import { readStore } from "./support/stored.js";

/** Half of them on each platform. */
const KILLS = Math.ceil(roundsOr(8) / 2);
const AT_ONCE = 4;
const USUAL_LIFE_MS = 600;
/** One life in ten may be this long, since a first model call loads its SDK and would otherwise never get through. */
const LONG_LIFE_MS = 2500;
/** The share of kills that strike while the bot is starting and recovering. */
const EARLY = 0.15;
const LONGEST_ERRAND_KILLS = 100;
/** A kill makes a bot miss a platform's deadline for answering a press. */
const LATENESS = /query is too old|Unknown interaction|got no response/;

test.concurrent.for(["telegram", "discord"])(
  "SIGKILL at random moments loses and repeats nothing on %s",
  async (platform, context) => {
    const model = await serveModel(async ({ prompt }) => {
      const [execution] = prompt.match(/t\d+\/ask\//);
      note(rig.home, `began ${execution}`);
      return sleep(40, execution);
    });
    context.onTestFinished(() => model.stop());
    const rig = await openRig(context, {
      platforms: [platform],
      people: KILLS * 2 + AT_ONCE,
      files: ledgerFiles,
      config: {
        agents: { default: model.agent, plain: commandAgent },
        history: 100_000,
        limits: { commandsPerMinute: 1000 },
      },
    });
    const [{ server, people }] = rig.chats;
    const [prober, ...customers] = people;
    if (platform === "discord") server.settings.loginsLeft = KILLS * 2 + 100;
    const [timing, choices] = [seeded(1), seeded(2)];
    const bot: BotState = { life: 0, isUp: false, tags: new Set() };
    const programs = senders(rig);
    const errands: Errand[] = [];
    const restarts: number[] = [];
    let open: Errand[] = [];

    async function letPeopleAct(admitsMore: boolean): Promise<void> {
      open = open.filter(({ isOver }) => !isOver);
      if (admitsMore && open.length < AT_ONCE && errands.length < customers.length) {
        open.push(new Errand(rig.home, server, customers[errands.length], bot, choices));
        errands.push(open.at(-1));
      }
      for (const errand of open) await errand.act();
    }

    /** Gives the time from starting the process to its answer to a command. */
    async function restart(): Promise<number> {
      const began = performance.now();
      const answers = () => server.messages(prober.address).length + server.notices(prober).length;
      const before = answers();
      rig.spawn();
      await rig.ready();
      await server.say(prober, prober.address, "/wf gates");
      await rig.waitFor(() => answers() > before, "an answer after the restart");
      bot.isUp = true;
      return performance.now() - began;
    }

    let startMs = await restart();
    while (bot.life < KILLS) {
      const lifeMs = bot.life % 10 === 9 ? LONG_LIFE_MS : USUAL_LIFE_MS;
      const sendAt = performance.now() + timing() * lifeMs;
      const killAt = performance.now() + timing() * (bot.isUp ? lifeMs : startMs);
      const sending = bot.isUp && sleep(Math.min(sendAt, killAt - 5) - performance.now()).then(programs.flush);
      if (bot.isUp) programs.add();
      while (performance.now() < killAt) {
        await letPeopleAct(true);
        await sleep(Math.min(timing() * 80, killAt - performance.now()));
      }
      bot.isUp = false;
      await rig.stop("SIGKILL");
      await sending;
      await inspectRemains(rig, bot);
      const stuck = open.filter(({ bornIn }) => bot.life - bornIn > LONGEST_ERRAND_KILLS);
      expect(stuck.map(transcript)).toEqual([]);
      await letPeopleAct(false);
      if (bot.life < KILLS && timing() < EARLY) {
        rig.spawn();
      } else {
        startMs = await restart();
        restarts.push(startMs);
      }
    }

    const isSettled = async () => {
      await Promise.all([letPeopleAct(false), programs.flush()]);
      const { text } = await rig.api("/metrics");
      const pings = Number(/workflow="ping",status="done"} (\d+)/.exec(text)?.[1] ?? 0);
      return open.length === 0 && pings >= programs.tags.length && text.includes('status="pending"} 0');
    };
    await rig.waitFor(isSettled, "every run to end").catch((error) => {
      throw new Error([error.message, ...ledgerFaults(rig.home), ...open.map(transcript)].join("\n"));
    });
    await rig.stop("SIGTERM");

    expect([...ledgerFaults(rig.home), ...errands.flatMap((errand) => errand.faults())]).toEqual([]);
    const { runs, unsent, integrity } = readStore(rig.home, (all) => ({
      runs: all(`SELECT start ->> '$.inputs.tag' || ' ' || status || ' ' || (SELECT COUNT(*) FROM gates WHERE run = id) AS run
      FROM runs JOIN starts ON run = id`),
      unsent: all("SELECT * FROM outbox WHERE status <> 'sent'"),
      integrity: all("PRAGMA integrity_check"),
    }));
    const expected = [
      ...errands.map(({ tag, approves, revises }) => `${tag} ${approves ? "done" : "rejected"} ${revises ? 2 : 1}`),
      ...programs.tags.map((tag) => `${tag} done 0`),
    ];
    expect(runs.map(({ run }) => run).sort()).toEqual(expected.sort());
    expect([unsent, integrity]).toEqual([[], [{ integrity_check: "ok" }]]);
    expect(server.violations.filter((violation) => !LATENESS.test(violation))).toEqual([]);

    const verbs = readLedger(rig.home).map(({ verb }) => verb);
    const flagged = errands.reduce((sum, errand) => sum + errand.flagged, 0);
    report(
      `${platform}: kills; runs from chat; runs over HTTP`,
      `${KILLS}; ${errands.length}; ${programs.tags.length}`,
    );
    report(`${platform}: ledger lines`, tally(verbs.filter((verb) => verb !== "finished")));
    report(`${platform}: messages flagged as possible repeats`, flagged);
    report(`${platform}: from a restart to an answered command`, spread(restarts));
    report(`${platform}: restarts over 2 s`, `${restarts.filter((time) => time > 2000).length} of ${restarts.length}`);
  },
);

/** After a kill: no step's process may stay, and what the store calls finished goes into the ledger. */
async function inspectRemains({ home, waitFor }: Rig, bot: BotState): Promise<void> {
  const lines = readLedger(home);
  const pids = lines.slice(lines.findLastIndex(({ verb }) => verb === "killed") + 1).map(({ pid }) => pid);
  await waitFor(() => !pids.some((pid) => pid && isRunning(pid)), "the orphans to die");
  const { finished, tags } = readStore(home, (all) => ({
    finished: all(`SELECT state ->> 'result' AS result FROM steps JOIN runs ON id = run
      WHERE status IN ('running', 'waiting', 'interrupted') AND state ->> 'status' = 'done' AND result LIKE '%/%/%'`),
    tags: all("SELECT start ->> '$.inputs.tag' AS tag FROM starts"),
  }));
  note(home, [...finished.map(({ result }) => `finished ${result}`), `killed ${bot.life}`].join("\n"));
  bot.tags = new Set(tags.map(({ tag }) => tag));
  bot.life += 1;
}

function transcript({ tag, messages }: Errand): string {
  return `${tag} is stuck:\n${messages.map(({ text, buttons }) => `- ${JSON.stringify(text)} ${buttons.map(({ label }) => label)}`).join("\n")}`;
}
