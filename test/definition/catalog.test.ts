import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openCatalog } from "../support/catalog.js";
import { makeHome, writeFiles } from "../support/home.js";
import { agent, script } from "../support/steps.js";

const saying = (word, fields) => ({ ...fields, steps: [script("a", `echo ${word}`)] });
const commandOf = (entry) => entry.plan.steps[0].run[0];

test("an edit applies at once, even one of the same size in the same instant", () => {
  const catalog = openCatalog();
  for (let round = 100; round < 130; round++) {
    writeFiles(catalog.home, { "workflows/flow.yaml": saying(round) });
    expect(commandOf(catalog.find("flow"))).toBe(`echo ${round}`);
  }
  rmSync(join(catalog.home, "workflows/flow.yaml"));
  expect(catalog.find("flow")).toBeUndefined();
});

test("a plan stays the same object until its persona, script or child changes", () => {
  const steps = [
    agent("a", "x", { persona: "p" }),
    { id: "b", kind: "script", scriptFile: "go.sh" },
    { id: "c", kind: "workflow", call: "child" },
  ];
  const catalog = openCatalog({
    "workflows/flow.yaml": { steps },
    "workflows/child.yaml": saying(1),
    "workflows/go.sh": "one",
    "personas/p.md": "One.",
  });
  for (const edit of [
    { "personas/p.md": "Two." },
    { "workflows/go.sh": "two" },
    { "workflows/child.yaml": saying(2) },
  ]) {
    const { plan } = catalog.find("flow");
    writeFiles(catalog.home, { "workflows/other.yaml": saying(Math.random()) });
    expect(catalog.find("flow").plan).toBe(plan);
    writeFiles(catalog.home, edit);
    expect(catalog.find("flow").plan).not.toEqual(plan);
  }
});

test("a workflow loads once the persona or child that it lacked is saved", () => {
  const catalog = openCatalog({
    "workflows/flow.yaml": { steps: [agent("a", "x", { persona: "p" }), { id: "c", kind: "workflow", call: "child" }] },
  });
  expect(catalog.find("flow").diagnostics).toHaveLength(2);
  writeFiles(catalog.home, { "personas/p.md": "One.", "workflows/child.yaml": saying(1) });
  expect(catalog.find("flow").diagnostics).toEqual([]);
});

test("a broken file hides no other, and is found by the name in it", () => {
  const catalog = openCatalog({
    "workflows/a.yaml": "name: weekly\nsteps: [\n",
    "workflows/b.yaml": saying(1),
    "workflows/README.md": "Notes",
    "workflows/.b.yaml": "[",
  });
  expect(
    catalog
      .list()
      .filter(({ shipped }) => !shipped)
      .map(({ name, plan }) => [name, Boolean(plan)]),
  ).toEqual([
    ["b", true],
    ["weekly", false],
  ]);
  expect(catalog.find("weekly").diagnostics[0].message).toContain("not valid YAML");
  expect(catalog.nearest("weekyl")).toBe("weekly");
});

test("a user's file shadows a shipped one, from the home or another folder", () => {
  const catalog = openCatalog({}, { workflowDirs: [makeHome({ "mine.yaml": saying("mine", { name: "report" }) })] });
  expect(catalog.find("checkup").shipped).toBe(true);
  writeFiles(catalog.home, { "workflows/checkup.yaml": saying("own") });
  expect(["checkup", "report"].map((name) => commandOf(catalog.find(name)))).toEqual(["echo own", "echo mine"]);
  expect(catalog.list().filter(({ name }) => name === "checkup")).toHaveLength(1);
});

test("a copy of a file does not take its name, or fire its triggers twice", () => {
  const catalog = openCatalog({
    "workflows/weekly copy.yaml": saying("copy", { name: "weekly" }),
    "workflows/weekly.yaml": saying("first", { name: "weekly" }),
  });
  expect(commandOf(catalog.find("weekly"))).toBe("echo first");
  expect(catalog.find("weekly copy").diagnostics[0].message).toMatch(/the name "weekly" is used in .*weekly.yaml too/);
  expect(catalog.list().filter(({ name, plan }) => name === "weekly" && plan)).toHaveLength(1);
});

test("two files with an equal claim to a name are both refused", () => {
  const catalog = openCatalog({
    "workflows/a.yaml": saying(1, { name: "Same" }),
    "workflows/b.yaml": saying(2, { name: "same" }),
  });
  expect(catalog.find("same").plan).toBeUndefined();
});

test("workflows that call each other are both refused", () => {
  const calling = (call) => ({ steps: [{ id: "w", kind: "workflow", call }] });
  const catalog = openCatalog({ "workflows/a.yaml": calling("b"), "workflows/b.yaml": calling("a") });
  for (const name of ["a", "b"]) expect(catalog.find(name).diagnostics[0].message).toContain("cycle");
  writeFiles(catalog.home, { "workflows/b.yaml": saying(1) });
  expect(catalog.find("a").diagnostics).toEqual([]);
});

test("a watcher hears of a new file and of an edit", async () => {
  const catalog = openCatalog({ "workflows/notes.txt": "" });
  let changes = 0;
  onTestFinished(await catalog.watch(() => changes++));
  writeFiles(catalog.home, { "workflows/flow.yaml": saying(1) });
  await expect.poll(() => changes).toBe(1);
  writeFiles(catalog.home, { "workflows/flow.yaml": saying(2) });
  await expect.poll(() => changes).toBe(2);
});

const hooked = (secret, fields) => saying(1, { triggers: [{ webhook: { secret } }], ...fields });
const variable = (name) => `\${${name}}`;

test("a webhook's secret is found however its file spells it, and whether or not the file loads", () => {
  const catalog = openCatalog({
    "workflows/plain.yaml": hooked(variable("PLAIN")),
    "workflows/invalid.yaml": hooked(variable("INVALID"), { nonsense: true }),
    "workflows/unparsed.yaml": `triggers:\n  - webhook:\n      secret: ${variable("UNPARSED")}\nsteps: [\n`,
    "workflows/escaped.yaml": `triggers: [{ "\\x77ebhook": { secret: "${variable("ESCAPED")}" } }]\nsteps: []\n`,
    "workflows/literal.yaml": hooked("written-out-secret"),
    "workflows/script.yaml": saying(variable("HOME")),
  });
  expect(catalog.secretVariables().sort()).toEqual(["ESCAPED", "INVALID", "PLAIN", "UNPARSED"].map(variable));
  expect(readFileSync(join(catalog.home, ".names.json"), "utf8")).not.toContain("written-out-secret");
});

test("a later command sees what has changed since the names were saved, and outlives damage to them", async () => {
  const first = openCatalog({ "workflows/a.yaml": hooked(variable("OLD"), { name: "first" }) });
  const { home } = first;
  const saved = () => first.secretVariables() && readFileSync(join(home, ".names.json"), "utf8");
  await expect.poll(saved).not.toContain("unsettled");
  const later = () => openCatalog({}, { home });
  expect(later().find("first").plan.name).toBe("first");
  writeFiles(home, { "workflows/a.yaml": hooked(variable("NEW"), { name: "report" }) });
  expect([later().find("first"), later().find("report").shipped]).toEqual([undefined, false]);
  writeFiles(home, { ".names.json": '{"reader": ' });
  expect(later().secretVariables()).toEqual([variable("NEW")]);
});

test("a later command's summaries follow a change to a file or to what it draws on, and no secret is saved", async () => {
  const first = openCatalog({
    "workflows/child.yaml": saying("x", { description: "old" }),
    "workflows/parent.yaml": { steps: [{ id: "c", kind: "workflow", call: "child" }] },
    "workflows/literal.yaml": hooked("written-out-secret"),
    "workflows/broken.yaml": "steps: [written-out-secret\n",
  });
  const { home } = first;
  const saved = () => first.summaries() && readFileSync(join(home, ".summaries.json"), "utf8");
  await expect.poll(saved).not.toContain("unsettled");
  expect(saved()).not.toContain("written-out-secret");
  const brief = (entries) =>
    entries.map(({ name, plan, diagnostics }) => [name, plan?.description, !plan, diagnostics]);
  for (const [edit, isValid] of [
    [{}, true],
    [{ "workflows/child.yaml": saying("x", { description: "new" }) }, true],
    [{ "workflows/child.yaml": "steps: [\n" }, false],
    [{ "workflows/other.yaml": saying("x", { name: "literal" }), "workflows/child.yaml": saying("y") }, true],
  ]) {
    writeFiles(home, edit);
    const summaries = openCatalog({}, { home }).summaries();
    expect(brief(summaries)).toEqual(brief(first.list()));
    expect(summaries.find(({ name }) => name === "parent").plan !== undefined).toBe(isValid);
  }
});

test("an edit that gives another file a shipped workflow's name applies at once", () => {
  const catalog = openCatalog({ "workflows/mine.yaml": saying("own") });
  expect(catalog.find("checkup").shipped).toBe(true);
  writeFiles(catalog.home, { "workflows/mine.yaml": saying("own", { name: "checkup" }) });
  expect(catalog.find("checkup").shipped).toBe(false);
});

test("every shipped workflow is found by its name", () => {
  const catalog = openCatalog();
  expect(catalog.list().map(({ name }) => catalog.find(name))).toEqual(catalog.list());
});

test.each([true, false])(
  "checking text that would close a cycle refuses it, and leaves the files usable (%s)",
  (isWarm) => {
    const calling = (call) => ({ steps: [{ id: "w", kind: "workflow", call }] });
    const catalog = openCatalog({ "workflows/a.yaml": saying(1), "workflows/b.yaml": calling("a") });
    if (isWarm) catalog.list();
    const [checked] = catalog.check(JSON.stringify(calling("b")), join(catalog.home, "workflows/a.yaml"));
    expect(checked.diagnostics[0].message).toContain("a -> b -> a");
    expect(catalog.find("b").diagnostics).toEqual([]);
  },
);
