import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { safeName } from "../../src/system/safe-name.js";
import { COMMANDS, INSTRUCTION, PROJECT, playRoles, sourceOf } from "../code/code-change.js";
import { appOn, branchesOf, COMMIT, makeRepository, stepOf } from "../code/repository.js";
import { until } from "../support/chat-driver.js";
import { makeHome } from "../support/home.js";
import { assertIsolated } from "../support/isolated.js";
import { toolCall } from "../support/model.js";
import { startTelegramServer } from "../support/telegram-server.js";
import installAgents from "./agents.install.js";
import { homeFor, textOf } from "./agents-scenarios.js";
import { DUMMY_KEY, SETUPS } from "./agents-setups.js";

assertIsolated();
const modules = join(await installAgents(), "node_modules");

const BUILT_IN = {
  write: (path, content) => toolCall("write_file", { path, content }),
  configure: (_modules, url) => ({ model: "mock", baseUrl: `${url}/v1`, apiKey: DUMMY_KEY }),
};
/** Two runs, each with several cold starts of an agent. */
const PATIENCE = { timeout: 240_000, interval: 100 };

test.for(Object.entries({ "the built-in agent": BUILT_IN, ...SETUPS }))(
  "on %s, two people change one repository through two kills, and only the approved branch arrives",
  { timeout: 600_000 },
  async ([, setup]) => {
    const repository = await makeRepository(PROJECT, { remote: true });
    const chat = await startTelegramServer();
    onTestFinished(() => chat.close());
    const [ann, bob] = [chat.person("Ann"), chat.person("Bob")];
    const folderOf = ({ address }) => join(home, "workspaces", `code-change@${safeName(address)}`);
    const checkoutOf = (person) => join(folderOf(person), readdirSync(folderOf(person))[0]);
    const play = playRoles((path, content, name) =>
      setup.write(join(checkoutOf(name === "greet" ? ann : bob), path), content),
    );
    let isMending = false;
    let wasKilled = false;
    const answer = (request) => {
      if (wasKilled || !textOf(request).includes("UNTESTED greet")) return play(request);
      isMending = true;
      return new Promise(() => {});
    };
    const { home, model, start } = await homeFor(setup, modules, answer, undefined, {
      ...chat.config([ann, bob]),
      admins: [chat.person("Root").address],
      http: false,
      repos: { app: { path: repository.folder, remote: "origin", ...COMMANDS } },
    });
    let bot = start("start");
    const restart = async () => {
      bot.kill("SIGKILL");
      await bot;
      wasKilled = true;
      bot = start("start");
      await chat.ready();
    };
    const textsOf = ({ address }) => chat.messages(address).map(({ text }) => text);
    const cardOf = async (person) => {
      const find = () => chat.messages(person.address).find(({ buttons }) => buttons[0]?.label.includes("Approve"));
      await expect.poll(() => (find() ? "a card" : textsOf(person).join("\n")), PATIENCE).toBe("a card");
      return find();
    };

    await chat.ready();
    await chat.say(ann, ann.address, "/wf run code-change Add greet");
    await chat.say(bob, bob.address, "/wf run code-change Add wave");
    await expect.poll(() => isMending || textsOf(ann).join("\n"), PATIENCE).toBe(true);
    await restart();
    const [hers, his] = [await cardOf(ann), await cardOf(bob)];
    expect(hers.text).toMatch(/Tests passed.*2 files changed, \+2 -0.*\+\+\+ b\/greet\.test\.js/s);
    expect(his.text).toMatch(/Tests passed.*2 files changed, \+2 -0.*\+\+\+ b\/wave\.test\.js/s);
    expect(textsOf(ann).join()).toContain("1. Write greet.js.");
    const mending = model.requests.findLast((request) => /Make this change: Add greet/.test(textOf(request)));
    // The round before is in the conversation, though the bot was killed in between.
    expect(textOf(mending).match(/Make this change: Add greet/g).length).toBeGreaterThan(1);
    expect(textOf(mending)).toContain(INSTRUCTION);

    await restart();
    await chat.press(ann, hers, "Approve");
    await chat.press(bob, his, "Reject");
    const [, branch] = await until(() => /The branch (\S+) is pushed/.exec(textsOf(ann).join()), bot.output);
    const { remote } = repository;
    expect([await branchesOf(remote), await branchesOf(repository)]).toEqual(Array(2).fill([branch, "main"]));
    expect(await remote.git("diff", "--name-only", "main", branch)).toBe("greet.js\ngreet.test.js");
    expect(await remote.git("show", `${branch}:greet.js`)).toBe(sourceOf("greet").trim());
    const folders = [folderOf(ann), folderOf(bob), join(home, "workspaces/.checkouts")];
    await expect.poll(() => folders.flatMap((folder) => readdirSync(folder))).toEqual([]);
    // Not one object of the rejected change has reached the repository.
    expect(await repository.git("fsck", "--unreachable", "--no-reflogs")).toBe("");
    expect(await repository.git("status", "--short")).toBe("");
  },
);

test("a confined command has git and its history in the checkout, and can write to no repository outside", async () => {
  const [repository, other] = [await makeRepository(undefined, { remote: true }), await makeRepository()];
  const elsewhere = makeHome();
  const places = {
    files: `${repository.folder}/new`,
    hooks: `${repository.folder}/.git/hooks/new`,
    objects: `${repository.folder}/.git/objects/new`,
    remote: `${repository.remote.folder}/hooks/new`,
    other: `${other.folder}/new`,
    ours: "../../.checkouts/w-0001/new",
    config: ".git/config",
    elsewhere: `${elsewhere}/new`,
  };
  const writes = Object.entries(places).map(
    ([name, path]) => `if (echo >> ${path}) 2>/dev/null; then echo ${name}; fi`,
  );
  const test = ["echo x > a; git add a; git commit -qm Mine; git log --format=%s", ...writes].join("\n");
  const repos = { app: { path: repository.folder, remote: "origin", test }, other: { path: other.folder } };
  const steps = [{ id: "test", kind: "capability", call: "run_tests" }, COMMIT];
  const { run } = await appOn(repository, steps, { config: { sandbox: "auto", repos } });
  const done = await run({ repo: "app" });
  expect(stepOf(done, "test").result.split("\n")).toEqual(["Mine", "Begin", "elsewhere"]);
  expect(await repository.remote.git("show", "cuegate/w-0001:a")).toBe("x");
});

test("a confined command cannot move a repository away, to put another in its place", async () => {
  const { folder, git } = await makeRepository();
  const [sources, others] = [makeHome(), makeHome()];
  await git("clone", folder, join(sources, "app"));
  const test = [sources, others].map(
    (path) => `mv ${path} ${path}.old 2>/dev/null && mv ${path}.old ${path} && echo ${path}`,
  );
  const steps = [{ id: "test", kind: "capability", call: "run_tests" }];
  const options = { settings: { test: test.join("\n") }, config: { sandbox: "auto" } };
  expect((await (await appOn({ folder: join(sources, "app") }, steps, options)).run()).result).toBe(others);
});

test("the history of a repository that lies in the home is readable too, and its other files are not", async () => {
  const { folder, git } = await makeRepository();
  const test = "git log --format=%s; cat ../../../app/README.md 2>/dev/null || echo hidden";
  const steps = [{ id: "test", kind: "capability", call: "run_tests" }];
  const { home, run } = await appOn({ folder: "app" }, steps, { settings: { test }, config: { sandbox: "auto" } });
  await git("clone", folder, join(home, "app"));
  expect(existsSync(join(home, "app/README.md"))).toBe(true);
  expect((await run()).result).toBe("Begin\nhidden");
});
