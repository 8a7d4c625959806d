import { existsSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { FileLocks } from "../../src/store/file-locks.js";
import { SCHEMA_VERSION } from "../../src/store/migrate.js";
import { connect } from "../../src/store/sqlite-driver.js";
import { openApp } from "../support/app.js";
import { until } from "../support/chat-driver.js";
import { cuegate } from "../support/command.js";
import { decide } from "../support/steps.js";
import { copiesOfARun, releasedHome, writeReleasedStore } from "./released-home.js";
import { RELEASED_RUNS, upgradeContract } from "./upgrade-contract.js";

upgradeContract("on SQLite", async () => ({ home: releasedHome(), config: {} }));

const open = (home) => openApp({}, { home, start: false });

function contentsOf(file) {
  const store = connect(file);
  const tables = store.pragma("table_list").filter(({ type, name }) => type === "table" && name !== "sqlite_schema");
  const rows = tables.map(({ name }) => [name, JSON.stringify(store.prepare(`SELECT * FROM ${name}`).raw().all())]);
  const version = store.pragma("user_version", { simple: true });
  store.close();
  return { version, ...Object.fromEntries(rows) };
}

test("there is a fixture for each earlier schema", () => {
  const earlier = Array.from({ length: SCHEMA_VERSION - 1 }, (_, at) => `schema-${at + 1}`);
  expect(readdirSync(new URL("fixtures/", import.meta.url))).toEqual(expect.arrayContaining(earlier));
});

describe("the migration", () => {
  test("copies the store first, and loses nothing when it is killed", async () => {
    const copies = 3000;
    const home = releasedHome({ sql: copiesOfARun(copies) });
    const [file, copy] = [join(home, "cuegate.db"), join(home, "cuegate.db.schema-1")];
    const before = contentsOf(file);
    const command = cuegate(home, ["runs"]);
    // Rewritten pages have reached the log, and are not committed.
    await until(() => statSync(`${file}-wal`, { throwIfNoEntry: false })?.size > 500_000, "the migration to write");
    command.kill("SIGKILL");
    await command;
    for (const one of [file, copy]) expect(contentsOf(one)).toEqual(before);

    const app = await open(home);
    expect(await app.store.runs({ limit: 2 * copies })).toHaveLength(copies + RELEASED_RUNS);
    expect((await decide(app, { id: "count-0001" }, "approve")).result).toBe("5000");
    expect(contentsOf(copy)).toEqual(before);
    expect(statSync(copy).mode & 0o777).toBe(0o600);
  });

  test.each(["bot", "worker-1-a"])("is refused while an older process holds the lock %s", async (name) => {
    const home = releasedHome();
    const before = contentsOf(join(home, "cuegate.db"));
    const locks = new FileLocks(join(home, "locks"));
    onTestFinished(() => locks.close());
    locks.hold(name);
    await expect(open(home)).rejects.toThrow("an older Cuegate is still running");
    expect(contentsOf(join(home, "cuegate.db"))).toEqual(before);
  });

  test("leaves an idle older process unable to read or start a run", async () => {
    const home = releasedHome();
    const older = connect(join(home, "cuegate.db"));
    onTestFinished(() => void older.close());
    older.pragma("journal_mode = WAL");
    const read = older.prepare("SELECT start, progress, version, owner, plan_hash FROM runs JOIN starts ON run = id");
    await open(home);
    expect(() => read.all()).toThrow("no such column");
  });

  test("happens once when several commands start together", async () => {
    const home = releasedHome();
    const ended = await Promise.all([1, 2, 3].map(() => cuegate(home, ["usage", "--json"])));
    expect(ended.map(({ stdout }) => JSON.parse(stdout).since)).toHaveLength(3);
    expect(ended.filter(({ stderr }) => /Upgrading .* kept as .*cuegate\.db\.schema-1/.test(stderr))).toHaveLength(1);
    const { admin } = (await open(home)).operations.as({ user: { id: "operator", operator: true } });
    expect((await admin.usage(0)).total.runs).toBe(RELEASED_RUNS);
  });

  test("takes the buttons off a request for permission whose agent is gone", async () => {
    const permission = { token: "t", run: "slow-0001", step: "b", request: "ls", status: "open" };
    const sql = `INSERT INTO outbox (conversation, run, topic, revision, status, attempts, created_at, notice)
      VALUES ('telegram:1', 'slow-0001', 'permission:t', 1, 'sent', 1, 0, '${JSON.stringify({ kind: "permission", permission })}')`;
    expect(await (await open(releasedHome({ sql }))).store.outbox({ topic: "permission:t" })).toMatchObject([
      { status: "pending", notice: { permission: { status: "withdrawn", request: "ls" } } },
    ]);
  });
});

describe("a released home that was moved", () => {
  test("works in its own folders, with no workflow file left", async () => {
    const home = releasedHome({ madeAt: "/HOME" });
    rmSync(join(home, "workflows"), { recursive: true });
    const run = await decide(await open(home), { id: "payslip-0002" }, "approve");
    expect(run).toMatchObject({ result: "Bob earns 8", workspace: join(home, "workspaces/payslip") });
    expect(existsSync("/HOME")).toBe(false);
  });

  test("never puts a run from before the move into the folder that one from after it holds", async () => {
    const earlier = "/earlier/workspaces/publish";
    const sql = `UPDATE runs SET status = 'waiting', workspace = '${earlier}', lock = '${earlier}' WHERE id = 'publish-0002';
      UPDATE starts SET start = json_set(start, '$.workspace', '${earlier}') WHERE run = 'publish-0002'`;
    const home = releasedHome({ sql });
    const runs = await (await open(home)).store.runs({ workflow: "publish", limit: 2 });
    expect(runs.map(({ run }) => run.workspace)).toEqual([earlier, join(home, "workspaces/publish")]);
  });
});

test("a released backup restores after the upgrade, and no run's id is given out again", async () => {
  const home = releasedHome({ sql: "UPDATE counters SET last = 7 WHERE workflow = 'numbers'" });
  await (await open(home)).close();
  writeReleasedStore(join(home, "cuegate.db"), home);
  const app = await open(home);
  expect((await decide(app, { id: "count-0001" }, "approve")).result).toBe("5000");
  expect((await app.run("numbers")).id).toBe("numbers-0008");
});
