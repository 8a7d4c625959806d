import { expect, test } from "vitest";
import { loadConfig } from "../../src/config/load.js";
import { openCatalog } from "../support/catalog.js";
import { makeHome } from "../support/home.js";

const problemsIn = (text) => openCatalog().check(text, "w.yaml")[0].diagnostics;
const above = (line) => `${line}\nsteps:\n  - { id: a, kind: script, run: "true" }\n`;
const gate = (line) => `steps:\n  - id: a\n    kind: gate\n    ${line}\n`;
const loading = (text) => () => loadConfig(makeHome({ "cuegate.yaml": text }), {});

test.each([
  ["allow", above("allow:")],
  ["allow", above("allow: #ops")],
  ["allow", above("allow:\n#  - telegram:1")],
  ["budget", above("budget:")],
  ["budget", above("budget: {}")],
  ["tools", above("roles:\n  r:\n    identity: R\n    tools:")],
  ["usd", above("budget:\n  tokens: 5\n  usd:")],
  ["tokens", above("budget: { tokens }")],
  ["approvers", gate("approvers:")],
  ["approvals", gate("approvals: ~")],
  ["not_initiator", gate("not_initiator:")],
  ["to", gate("to: #managers")],
  ["tools", "steps:\n  - id: a\n    kind: agent\n    prompt: Go.\n    tools:\n"],
  ["tools", "mode: session\ntools:\n"],
])("a blank %s is an error: %j", (field, text) => {
  expect(problemsIn(text)).toMatchObject([
    { severity: "error", message: `"${field}" is blank, so it would limit nothing` },
  ]);
});

test("a blank field that limits nothing counts as absent", () => {
  expect(problemsIn(above("description:\ninputs:"))).toEqual([]);
});

test("a repository's blank allow is an error", () => {
  expect(loading("repos:\n  app:\n    path: .\n    allow:\n")).toThrow('"allow" is blank');
});

test("an admin who is written by @name, or with a space, is refused with the right form", () => {
  expect(loading('admins: ["telegram:@ann"]')).toThrow("not by @name");
  expect(loading("admins:\n  - telegram: 1234")).toThrow("as in telegram:1234");
});
