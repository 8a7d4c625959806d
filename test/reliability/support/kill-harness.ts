import { setTimeout as sleep } from "node:timers/promises";
import { expect, type TestContext } from "vitest";
import { isRunning } from "../../agents/processes.js";
import { serveModel } from "../../support/model.js";
import { type BotState, Errand } from "./errand.js";
import { commandAgent, ledgerFaults, ledgerFiles, note, readLedger } from "./ledger.js";
import { openRig, type Rig } from "./rig.js";
import { report, seeded, spread, tally } from "./scale.js";
import { senders } from "./senders.js";
import type { StoreUnderTest } from "./stores-under-test.js";

const AT_ONCE = 4;
const USUAL_LIFE_MS = 600;
/** One life in ten may be this long, since a first model call loads its SDK and would otherwise never get through. */
const LONG_LIFE_MS = 2500;
/** The share of kills that strike while the bot is starting and recovering. */
const EARLY = 0.15;
const LONGEST_ERRAND_KILLS = 100;
/** A kill makes a bot miss a platform's deadline for answering a press. */
const LATENESS = /query is too old|Unknown interaction|got no response/;

/** Kills the bot at random moments while people and programs use it, and then checks the ledger and the store. */
export async function killAtRandom(
  context: TestContext,
  platform: string,
  store: StoreUnderTest,
  kills: number,
): Promise<void> {
  const model = await serveModel(async ({ prompt }) => {
    const [execution] = prompt.match(/t\d+\/ask\//);
    note(rig.home, `began ${execution}`);
    return sleep(40, execution);
  });
  context.onTestFinished(() => model.stop());
  const rig = await openRig(context, {
    platforms: [platform],
    people: kills * 2 + AT_ONCE,
    files: ledgerFiles,
    config: {
      agents: { default: model.agent, plain: commandAgent },
      history: 100_000,
      ...store.config,
      limits: { commandsPerMinute: 1000 },
    },
  });
  const [{ server, people }] = rig.chats;
  const [prober, ...customers] = people;
  if (platform === "discord") server.settings.loginsLeft = kills * 2 + 100;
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

  let worker: ReturnType<Rig["cli"]> | undefined;
  let isWorking = false;

  function spawn(): void {
    rig.spawn();
    isWorking = !store.needsWorker;
    if (!store.needsWorker) return;
    worker = rig.cli(["worker"], { buffer: false });
    for (const stream of [worker.stdout, worker.stderr])
      stream.on("data", (chunk) => (isWorking ||= String(chunk).includes("is taking work")));
  }

  function stop(signal: NodeJS.Signals): Promise<unknown> {
    worker?.kill(signal);
    return Promise.all([rig.stop(signal), worker]);
  }

  /** Gives the time from starting the process to its answer to a command. */
  async function restart(): Promise<number> {
    const began = performance.now();
    const answers = () => server.messages(prober.address).length + server.notices(prober).length;
    const before = answers();
    spawn();
    await rig.ready();
    await server.say(prober, prober.address, "/wf gates");
    await rig.waitFor(() => answers() > before, "an answer after the restart");
    await rig.waitFor(() => isWorking, "the worker to take work");
    bot.isUp = true;
    return performance.now() - began;
  }

  let startMs = await restart();
  while (bot.life < kills) {
    const lifeMs = (bot.life % 10 === 9 ? LONG_LIFE_MS : USUAL_LIFE_MS) * store.slowness;
    const sendAt = performance.now() + timing() * lifeMs;
    const killAt = performance.now() + timing() * (bot.isUp ? lifeMs : startMs);
    const sending = bot.isUp && sleep(Math.min(sendAt, killAt - 5) - performance.now()).then(programs.flush);
    if (bot.isUp) programs.add();
    while (performance.now() < killAt) {
      await letPeopleAct(true);
      await sleep(Math.min(timing() * 80, killAt - performance.now()));
    }
    bot.isUp = false;
    await stop("SIGKILL");
    await sending;
    await inspectRemains(rig, bot, store);
    const stuck = open.filter(({ bornIn }) => bot.life - bornIn > LONGEST_ERRAND_KILLS);
    expect(stuck.map(transcript)).toEqual([]);
    await letPeopleAct(false);
    if (bot.life < kills && timing() < EARLY) {
      spawn();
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
  await stop("SIGTERM");

  expect([...ledgerFaults(rig.home), ...errands.flatMap((errand) => errand.faults())]).toEqual([]);
  const [runs, unsent] = await store.query(rig.home, [
    `SELECT (${store.json("start")} -> 'inputs' ->> 'tag') || ' ' || status || ' ' ||
        (SELECT COUNT(*) FROM waits WHERE run = id AND kind = 'gate') AS run FROM runs JOIN starts ON run = id`,
    "SELECT * FROM outbox WHERE status <> 'sent'",
  ]);
  const expected = [
    ...errands.map(({ tag, approves, revises }) => `${tag} ${approves ? "done" : "rejected"} ${revises ? 2 : 1}`),
    ...programs.tags.map((tag) => `${tag} done 0`),
  ];
  expect(runs.map(({ run }) => run).sort()).toEqual(expected.sort());
  expect(unsent).toEqual([]);
  await store.checkIntegrity?.(rig.home);
  expect(server.violations.filter((violation) => !LATENESS.test(violation))).toEqual([]);

  const verbs = readLedger(rig.home).map(({ verb }) => verb);
  const flagged = errands.reduce((sum, errand) => sum + errand.flagged, 0);
  report(`${platform}: kills; runs from chat; runs over HTTP`, `${kills}; ${errands.length}; ${programs.tags.length}`);
  report(`${platform}: ledger lines`, tally(verbs.filter((verb) => verb !== "finished")));
  report(`${platform}: messages flagged as possible repeats`, flagged);
  report(`${platform}: from a restart to an answered command`, spread(restarts));
  report(`${platform}: restarts over 2 s`, `${restarts.filter((time) => time > 2000).length} of ${restarts.length}`);
}

/** After a kill: no step's process may stay, and what the store calls finished goes into the ledger. */
async function inspectRemains({ home, waitFor }: Rig, bot: BotState, store: StoreUnderTest): Promise<void> {
  const lines = readLedger(home);
  const pids = lines.slice(lines.findLastIndex(({ verb }) => verb === "killed") + 1).map(({ pid }) => pid);
  await waitFor(() => !pids.some((pid) => pid && isRunning(pid)), "the orphans to die");
  const state = store.json("state");
  const [finished, tags] = await store.query(home, [
    `SELECT ${state} ->> 'result' AS result FROM steps JOIN runs ON id = run
      WHERE status IN ('running', 'waiting', 'interrupted') AND ${state} ->> 'status' = 'done'
      AND ${state} ->> 'result' LIKE '%/%/%'`,
    `SELECT ${store.json("start")} -> 'inputs' ->> 'tag' AS tag FROM starts`,
  ]);
  note(home, [...finished.map(({ result }) => `finished ${result}`), `killed ${bot.life}`].join("\n"));
  bot.tags = new Set(tags.map(({ tag }) => tag));
  bot.life += 1;
}

function transcript({ tag, messages }: Errand): string {
  return `${tag} is stuck:\n${messages.map(({ text, buttons }) => `- ${JSON.stringify(text)} ${buttons.map(({ label }) => label)}`).join("\n")}`;
}
