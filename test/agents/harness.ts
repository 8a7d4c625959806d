import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { openApp, workflow } from "../support/app.js";
import { FAKE_ACP_AGENT } from "../support/bundled-programs.js";
import { until } from "../support/chat-driver.js";
import { makeHome } from "../support/home.js";

export const ALL_TRAITS = { session: true, systemPrompt: true, tools: true, structuredOutput: true };
export const PNG = Buffer.from("89504e470d0a1a0a0000000d49484452", "hex");

/** An app with the workflow `w`, whose steps are agent steps unless they say otherwise. It needs no bubblewrap. */
export function appWith(steps, { config = {}, files = {}, fields = {}, ...options } = {}) {
  const list = [steps].flat().map((step, index) => ({ id: `s${index}`, kind: "agent", ...step }));
  return openApp(
    { "cuegate.yaml": { sandbox: "none", ...config }, ...workflow("w", list, fields), ...files },
    { backoffMs: 0, ...options },
  );
}

/** Runs `w` to its next stop. `step` is its first step, and `transcript` that step's last. */
export async function runSteps(steps, options) {
  const app = await appWith(steps, options);
  const run = await app.run("w");
  const attempts = await app.store.attempts(run.id);
  const transcript = attempts.findLast(({ state }) => state.id === run.steps[0].id)?.transcript;
  return { app, run, step: run.steps[0], steps: run.steps, attempts, transcript };
}

/** Starts a workflow without waiting for it, and gives the run's id. */
export async function startRun(app, { workflow = "w", attachments, ...trigger } = {}) {
  const answer = await app.engine.send({
    type: "start",
    workflow,
    inputs: {},
    attachments,
    trigger: { source: "library", ...trigger },
  });
  if (answer.refused) throw new Error(answer.message);
  return answer.run.id;
}

/** Runs `w` to its end, with the operator's answer to its one request for a permission. */
export async function runPermitting(steps, options, answer) {
  const app = await appWith(steps, options);
  const id = await startRun(app, { source: "http" });
  const { token } = await until(async () => (await app.store.openWaits({ run: id }))[0], "a request");
  await app.engine.send({ type: "permit", token, allow: await answer(), by: { id: "operator", operator: true } });
  const run = await app.engine.follow(id);
  return { run, step: run.steps[0] };
}

export function cancel(app, run) {
  return app.engine.send({ type: "cancel", run, by: { id: "operator", operator: true } });
}

/** A host's own agent. `answer` is given the turn and the briefing, and gives a text or a reply. */
export function hostAgent(answer, traits = ALL_TRAITS, more = {}) {
  const turns = [];
  const open = async (briefing) => ({
    traits,
    ...more,
    async ask(turn) {
      turns.push(turn);
      const reply = await answer(turn, briefing);
      return typeof reply === "string" ? { text: reply } : reply;
    },
  });
  return { turns, agents: { default: { open } } };
}

/** The fake ACP agent's entry for a config, and what it has recorded. */
export function fakeAcp(settings = {}, entry = {}) {
  const log = join(makeHome(), "events");
  const env = { FAKE: JSON.stringify({ ...settings, log }), ...entry.env };
  const agent = { acp: [process.execPath, FAKE_ACP_AGENT], ...entry, env };
  const lines = () => (existsSync(log) ? readFileSync(log, "utf8").split("\n").slice(0, -1) : []);
  const events = (name) =>
    lines()
      .map((line) => JSON.parse(line))
      .filter(({ event }) => event === name);
  return { agent, config: { agents: { default: agent } }, events };
}

/** A step whose prompt tells the fake ACP agent what to do. */
export function acting(acts, fields = {}) {
  return { prompt: `DO ${JSON.stringify(acts, null, 1).replaceAll("\n", "")}`, ...fields };
}
