import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { workflow } from "../support/app.js";
import { cuegate, cuegateJson } from "../support/command.js";
import { makeHome } from "../support/home.js";
import { startModel } from "../support/model.js";
import { agent, call, stepOf } from "../support/steps.js";
import { serve } from "./server.js";

/** Reads a feed, drafts, continues and posts, with a kill in the continued step and another in the request. */
export async function runKilledJob(config = {}) {
  let command = null;
  const killed = new Set();
  const killOnce = async (moment) => {
    if (killed.has(moment)) return;
    killed.add(moment);
    command.kill("SIGKILL");
    await command;
  };
  const model = await startModel(async ({ prompt }) => {
    if (prompt !== "Shorten it.") return "A long digest.";
    await killOnce("continuing");
    return "A digest.";
  });
  const { url, requests } = await serve(async ({ method }) => {
    if (method === "POST") await killOnce("posting");
    return method === "POST" ? "{}" : readFileSync(new URL("feeds/atom.xml", import.meta.url));
  });
  const when = "{{steps.new.count}}";
  const post = { url, headers: { Authorization: "{{secret.BLOG}}" }, json: { text: "{{steps.short.result}}" } };
  const steps = [
    call("feed", "read_feed", { url }),
    call("new", "filter_new", { items: "{{steps.feed.items}}", key: "id" }),
    agent("draft", "Sum up {{steps.new.items}}", { when }),
    agent("short", "Shorten it.", {
      when,
      continue: "draft",
      idempotent: true,
      check: { run: 'test -n "$WF_STEP_SHORT_RESULT"' },
    }),
    call("post", "http_request", post, { when }),
  ];
  const home = makeHome({
    ...workflow("flow", steps),
    "cuegate.yaml": { ...config, sandbox: "none", agents: { default: model.agent } },
    ".env": "BLOG=plum-4711",
  });
  const posts = () => requests.filter(({ method }) => method === "POST");

  command = cuegate(home, ["run", "flow"]);
  await command;
  // A PostgreSQL server that has just started gives every worker some seconds to come back.
  const resume = async () => {
    command = cuegate(home, ["resume", "flow-0001"]);
    await command;
    return [...killed];
  };
  await expect.poll(resume, { timeout: 30_000 }).toEqual(["continuing", "posting"]);
  expect(
    model.requests.map(({ messages }) => messages.filter(({ role }) => role === "assistant").map(({ text }) => text)),
  ).toEqual([[], ["A long digest."], ["A long digest."]]);
  expect(posts()).toMatchObject([{ body: '{"text":"A digest."}', headers: { authorization: "plum-4711" } }]);

  expect(await cuegateJson(home, ["resume", "flow-0001"])).toMatchObject({ status: "done" });
  expect(stepOf(await cuegateJson(home, ["run", "flow"]), "new").outputs.count).toBe(0);
  expect([posts().length, model.requests.length]).toEqual([2, 3]);
}
