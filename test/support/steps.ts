import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";

export const script = (id, run = "true", more = {}) => ({ id, kind: "script", run, ...more });
export const agent = (id, prompt = "Work.", more = {}) => ({ id, kind: "agent", prompt, ...more });
export const gate = (id, more = {}) => ({ id, kind: "gate", ...more });
export const call = (id, name, args, more = {}) => ({ id, kind: "capability", call: name, with: args, ...more });
export const map = (id, over, body, more = {}) => ({ id, kind: "map", over, do: body, ...more });

export const operator = { id: "operator", operator: true };

/** An embedder's one-shot agent, whose answer is a function of its prompt. `prompts` has all that it was sent. */
export function scriptedAgent(answer) {
  const prompts = [];
  const open = async (briefing) => ({
    traits: {},
    async ask({ prompt }) {
      prompts.push(prompt);
      return { text: await answer(prompt, briefing) };
    },
  });
  return { prompts, open };
}

export const stepOf = (run, id) => run.steps.find((step) => step.id === id);
export const statusesOf = (run) => Object.fromEntries(run.steps.map(({ id, status }) => [id, status]));
export const fileIn = (run, path) => readFileSync(join(run.workspace, path), "utf8");

/** Sends a command that must be accepted, and follows its run to the next stop. */
export async function sendAndFollow({ engine }, command) {
  const answer = await engine.send({ by: operator, ...command });
  expect(answer).not.toHaveProperty("refused");
  return engine.follow(answer.run.id);
}

export const decide = (app, run, choice, { step, ...more } = {}) =>
  sendAndFollow(app, { type: "decide", gate: { run: run.id, step }, choice, ...more });

export { isRunning } from "../agents/processes.js";
