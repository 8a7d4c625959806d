import { expect, test } from "vitest";
import { Outage } from "../../src/steps/agent/agent-fault.js";
import { tryInTurn } from "../../src/steps/agent/fallback.js";
import { readHistory } from "../../src/steps/agent/history.js";
import { serve } from "../capabilities/server.js";
import { openApp, workflow } from "../support/app.js";
import { call, map, script } from "../support/steps.js";

const SECRET = "zq7-4471abcd-9982wxyz-5510klmn";
const START = SECRET.slice(0, 6);
/** A text in which the secret lies across a cut at this length. */
const across = (length) => `${"a".repeat(length - 15)}${SECRET} and more`;

async function runAsShown(steps, files = {}) {
  const app = await openApp({ ...workflow("flow", steps), ".env": `ERP_KEY=${SECRET}`, ...files });
  const { error, result } = await app.run("flow");
  return app.operations.withoutSecrets(error ?? result);
}

test("a check's error shows no piece of a secret", async () => {
  const check = { choice_in: { path: "a.json", key: "v", allowed: ["yes"] } };
  const shown = await runAsShown([script("a", "true", { check })], { "workspaces/flow/a.json": { v: across(80) } });
  expect(shown).toContain("not one of yes");
  expect(shown).not.toContain(START);
});

test("a missing file's name shows no piece of a secret", async () => {
  const shown = await runAsShown([map("m", across(200), script("a"))]);
  expect(shown).toContain("there is no file or folder");
  expect(shown).not.toContain(START);
});

test("a feed's shortened summary shows no piece of a secret", async () => {
  const items = [{ id: "1", summary: across(1000) }];
  const { url } = await serve(() => JSON.stringify({ version: "https://jsonfeed.org/version/1.1", title: "A", items }));
  expect(await runAsShown([call("a", "read_feed", { url })])).toMatch(/a\[redacted\]/);
});

test("a fallback is told no piece of a secret", async () => {
  const attempt = async ({ handover, watch }) => {
    if (handover) return handover;
    watch({ type: "tool-call", id: "1", name: "bash", input: { c: across(294) } });
    watch({ type: "tool-result", id: "1", name: "bash", output: across(200) });
    throw new Outage("down");
  };
  const told = await tryInTurn(["a", "b"], { notes: new Set(), warnings: new Set() }, attempt, [SECRET]);
  expect(told.match(/a\[redacted\]/g)).toHaveLength(2);
});

test("a session's shortened turn holds no piece of a secret", async () => {
  const store = { records: async () => [{ key: "1", value: { user: across(100), assistant: "b".repeat(2000) } }] };
  expect((await readHistory(store, "space", 200, [SECRET])).turns[0].user).toContain("a[redacted]");
});
