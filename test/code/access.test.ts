import { expect, test } from "vitest";
import { openApp, workflow } from "../support/app.js";
import { makeHome, writeFiles } from "../support/home.js";
import { CHECKOUT, makeRepository } from "./repository.js";

const [ANN, BOB, ROOT] = ["telegram:1", "telegram:2", "telegram:9"];
const GROUP = "telegram:-100";
const steps = [{ id: "accept", kind: "gate" }];

/** Only Ann may use `app`. */
async function open(more = (_path) => ({})) {
  const { folder: path } = await makeRepository();
  const configWith = (repos) => ({ "cuegate.yaml": { admins: [ROOT], telegram: { allow: ["1", "2"] }, repos } });
  const home = makeHome({
    ...configWith({ app: { path, allow: [ANN], test: "make check" }, ...more(path) }),
    ...workflow("w", steps, CHECKOUT),
    ...workflow("fixed", steps, { checkout: "app" }),
    ...workflow("preset", steps, { ...CHECKOUT, inputs: [{ name: "repo", type: "repo", default: "app" }] }),
  });
  const { operations } = await openApp({}, { home });
  const as = (id) => operations.as({ user: id && { id }, conversation: GROUP });
  const start = (id, inputs = {}, name = "w") =>
    as(id).send({ type: "start", workflow: name, inputs, trigger: { source: "chat", conversation: GROUP } });
  return { path, as, start, setRepos: (repos) => writeFiles(home, configWith(repos)) };
}

test("a repository's `allow` holds however it is named, and a path is an admin's to give", async () => {
  const { path, start } = await open();
  const barred = [start(BOB), start(BOB, { repo: " APP" }), start(BOB, {}, "fixed"), start(BOB, {}, "preset")];
  for (const answer of await Promise.all(barred)) expect(answer.refused).toBe("not-allowed");
  for (const who of [BOB, ANN, undefined])
    expect((await start(who, { repo: path })).message).toContain("Only an admin may give a path");
  for (const [who, inputs] of [[ANN], [ROOT], [undefined], [ROOT, { repo: path }]])
    expect((await start(who, inputs)).run.checkout).toMatchObject({ name: "app", test: "make check" });
});

test("each person is offered the repositories that they may use, and the only one is their default", async () => {
  const { as, start } = await open((path) => ({ site: { path } }));
  const offered = async (id) => (await as(id).workflow("w")).plan.inputs[0];
  expect(await offered(ANN)).toMatchObject({ enum: ["app", "site"], required: true, default: undefined });
  expect(await offered(BOB)).toMatchObject({ enum: ["site"], default: "site" });
  expect((await start(ANN)).problems).toMatchObject([{ input: "repo", problem: "missing" }]);
  expect((await start(ROOT)).message).toContain("one of app, site");
  expect((await start(BOB)).run.inputs).toEqual({ repo: "site" });
});

test("in a group, only those who may use the repository today can decide its gate", async () => {
  const { path, as, start, setRepos } = await open();
  const { id } = (await start(ANN)).run;
  await as(ANN).follow(id);
  const approve = (who) => as(who).send({ type: "decide", gate: { run: id }, choice: "approve" });
  expect((await approve(BOB)).message).toContain("the repository app");
  expect((await as(BOB).send({ type: "cancel", run: id })).refused).toBe("not-allowed");
  setRepos({ app: { path, allow: [BOB] } });
  expect((await approve(ANN)).refused).toBe("not-allowed");
  expect((await approve(BOB)).refused).toBeUndefined();
});

test("a start for later, such as a schedule's or a proposal's, is checked for its repository as one for now is", async () => {
  const { path, as } = await open();
  const check = (id, inputs) => as(id).checkStart({ workflow: "w", inputs });
  for (const [who, inputs] of [[ANN], [ANN, { repo: "App" }], [ROOT, { repo: path }]])
    expect(await check(who, inputs ?? {})).toBeUndefined();
  expect((await check(BOB, { repo: "app" })).refused).toBe("not-allowed");
  expect((await check(ANN, { repo: path })).message).toContain("Only an admin may give a path");
});
