import { expect, test } from "vitest";
import { Outage } from "../../src/steps/agent/agent-fault.js";
import { tryInTurn } from "../../src/steps/agent/fallback.js";
import { readHistory } from "../../src/steps/agent/history.js";
import { blankedEnd, blankedStart, redact } from "../../src/system/redact.js";
import { clip, clipStart, quoted } from "../../src/system/shorten.js";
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

test("a cut is marked, fits its length, and splits neither a secret nor a character", () => {
  expect(blankedStart(`a ${SECRET} and more`, [SECRET], 14)).toBe("a [redacted] …");
  expect(blankedEnd(`more and ${SECRET} a`, [SECRET], 14)).toBe("… [redacted] a");
  expect([blankedStart("😀😀😀", [], 4), blankedEnd("😀😀😀", [], 4)]).toEqual(["😀…", "…😀"]);
});

test("a value is quoted whole or not at all", () => {
  const shown = ["a", [1], "a".repeat(81), ["a".repeat(81)]].map((value) => quoted(value));
  expect(shown).toEqual(['"a"', "[1]", "a text of 81 characters", "a value of 85 characters"]);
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

test.each([
  ["a switch", { kind: "switch", on: "{{steps.a.result}}", cases: { yes: [script("c")] } }],
  ["a repeat", { kind: "repeat", from: "a", until: "{{steps.a.result}}", equals: "yes", max: 1 }],
  ["a gate", { kind: "gate", approvers: ["{{steps.a.result}}"] }],
  ["a wait for a length", { kind: "wait", for: "{{steps.a.result}}" }],
  ["a wait for a time", { kind: "wait", until: "{{steps.a.result}}" }],
])("the error of %s holds no piece of a secret, even as it is stored", async (_, step) => {
  const steps = [script("a", `echo "${"a.".repeat(33)}${SECRET}.b"`), { id: "b", dependsOn: "a", ...step }];
  const app = await openApp({ ...workflow("flow", steps), ".env": `ERP_KEY=${SECRET}` });
  const { error } = await app.run("flow");
  expect(error).toContain("a text of 98 characters");
  expect(error).not.toContain(START);
});

test("an item's name and a check's command show no piece of a secret", async () => {
  const check = { run: `false ${"a ".repeat(40)}${SECRET}` };
  const shown = await runAsShown([map("m", [`${"b ".repeat(93)}${SECRET}`], script("a", "true", { check }))]);
  expect(shown).toMatch(/b b b.*false a a/);
  expect(shown).not.toContain(START);
});

test("the end of a long stderr shows no piece of a secret", async () => {
  const check = { run: `printf '%s%03985d' "$(cat key)" 0 >&2; false` };
  const shown = await runAsShown([script("a", "true", { check })], { "workspaces/flow/key": SECRET });
  expect(shown).toContain("0000");
  expect(shown).not.toContain(SECRET.slice(-6));
});

test("a secret's beginning before a cut mark, and its end after one, are blanked wherever the cut fell", () => {
  for (let length = 6; length <= SECRET.length; length++) {
    const cut = `a ${SECRET.slice(0, length)}… b …${SECRET.slice(-length)} c`;
    expect(redact(cut, [SECRET])).toBe("a [redacted]… b …[redacted] c");
  }
  const innocent = `zq7… ${START} and so on… ${SECRET.slice(-8)}`;
  expect(redact(innocent, [SECRET])).toBe(innocent);
  expect(redact("https://…", [`https://a.test/${SECRET}`])).toBe("https://…");
});

test("a text that is cut to no length keeps nothing but the mark", () => {
  expect([clip("a long turn", 0), clipStart("a long turn", 0)]).toEqual(["…", "…"]);
});
