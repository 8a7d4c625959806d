import { cpSync, existsSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import pg from "pg";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { openPostgres } from "../../adapters/postgres/database.js";
import { migrate as createSchema1 } from "../../src/store/migrations/schema-1.js";
import { runKilledJob } from "../capabilities/killed-job.js";
import { storeContract } from "../store/contract.js";
import { openApp, workflow } from "../support/app.js";
import { cuegate, cuegateJson } from "../support/command.js";
import { makeHome, writeFiles } from "../support/home.js";
import { startModel } from "../support/model.js";
import { freePort, startPostgres } from "../support/postgres.js";
import { call, decide, gate, script } from "../support/steps.js";

const server = await startPostgres();
afterAll(() => server.stop());

storeContract("PostgreSQL", async () => {
  const url = await server.create();
  return async () => {
    const database = await openPostgres(url);
    onTestFinished(() => database.close());
    return database;
  };
});

async function startProcess(home, name, ready, ...args) {
  const child = cuegate(home, [name, ...args], { env: { WHO: args.at(-1) ?? name } });
  await expect.poll(child.output).toContain(ready);
  return { child };
}

/** A bot, some workers, and a client of their database in this process. */
async function startCluster(files, workers = 3, config = {}) {
  const home = makeHome({ "cuegate.yaml": { database: await server.create(), http: false, ...config }, ...files });
  const { child: bot } = await startProcess(home, "start", "Cuegate is running");
  const started = await Promise.all(
    Array.from({ length: workers }, () => startProcess(home, "worker", "is taking work", "--slots", "2")),
  );
  const app = await openApp({}, { home, start: false, role: "bot" });
  const start = async (more) =>
    (await app.engine.send({ type: "start", workflow: "flow", inputs: {}, trigger: { source: "library" }, ...more }))
      .run;
  return { home, bot, workers: started.map(({ child }) => child), app, start };
}

const linesOf = (home, name) =>
  existsSync(join(home, name)) ? readFileSync(join(home, name), "utf8").trim().split("\n") : [];
const mark = (id, more) => script(id, `echo "$WF_RUN_ID ${id} $PPID" >> "$CUEGATE_HOME/marks"`, more);
const held = (id, more) =>
  script(
    id,
    `echo $PPID >> "$CUEGATE_HOME/holders"; until [ -e "$CUEGATE_HOME/go" ]; do sleep 0.05; done; echo $PPID`,
    more,
  );

test("three workers share the runs, and the bot executes none", async () => {
  const { home, workers, app, start } = await startCluster(
    workflow("flow", [held("a"), gate("g"), mark("b")], { concurrency: "parallel" }),
  );
  const runs = [];
  for (let count = 0; count < 9; count++) runs.push(await start());
  await expect
    .poll(() => linesOf(home, "holders").map(Number).sort())
    .toEqual(workers.flatMap(({ pid }) => [pid, pid]).sort());
  writeFiles(home, { go: "" });
  for (const run of runs) expect((await decide(app, await app.engine.follow(run.id), "approve")).status).toBe("done");
  expect(linesOf(home, "marks")).toHaveLength(9);
});

test.each([
  ["SIGKILL", "directly"],
  ["SIGSTOP", "directly"],
  ["SIGKILL", "through PgBouncer"],
  ["SIGSTOP", "through PgBouncer"],
])(
  "after %s of one that is connected %s, a worker's run moves on, and its late result counts for nothing",
  async (signal, route) => {
    const config = route === "directly" ? {} : { database: await server.behindBouncer(await server.create()) };
    const { home, workers, app, start } = await startCluster(
      workflow("flow", [mark("a"), held("b", { idempotent: true }), mark("c")], { sequential: true }),
      2,
      config,
    );
    const run = await start();
    await expect.poll(() => linesOf(home, "holders")).toHaveLength(1);
    const [first, second] = workers.toSorted((one) => (one.pid === Number(linesOf(home, "holders")[0]) ? -1 : 1));
    process.kill(first.pid, signal);
    await expect.poll(() => linesOf(home, "holders")).toHaveLength(2);
    writeFiles(home, { go: "" });
    await app.engine.follow(run.id);
    if (signal === "SIGSTOP") for (const next of ["SIGCONT", "SIGTERM"]) process.kill(first.pid, next);
    await first;
    expect((await app.engine.view(run.id)).steps[1]).toMatchObject({ result: String(second.pid), attempt: 2 });
    expect(linesOf(home, "marks")).toEqual([`${run.id} a ${first.pid}`, `${run.id} c ${second.pid}`]);
  },
);

test("a crash of the database loses nothing, and repeats no step in flight", async () => {
  const { home, app, start } = await startCluster(workflow("flow", [held("a"), gate("g"), mark("b")]), 2);
  const run = await start();
  await expect.poll(() => linesOf(home, "holders")).toHaveLength(1);
  await server.crash();
  writeFiles(home, { go: "" });
  await server.start();
  await expect.poll(async () => (await app.engine.view(run.id)).status).toBe("waiting");
  expect((await decide(app, run, "approve")).status).toBe("done");
  expect([linesOf(home, "holders").length, linesOf(home, "marks").length]).toEqual([1, 1]);
});

test("a standby takes over from a killed bot, and each cron slot fires once", async () => {
  const { home, bot, app } = await startCluster(
    workflow("flow", [mark("a")], { triggers: [{ cron: "* * * * * *" }], concurrency: "queue" }),
    1,
  );
  const { child: standby } = await startProcess(home, "start", "stands by");
  await expect.poll(() => linesOf(home, "marks").length).toBeGreaterThan(1);
  bot.kill("SIGKILL");
  await expect.poll(standby.output).toContain("Cuegate is running");
  const before = linesOf(home, "marks").length;
  await expect.poll(() => linesOf(home, "marks").length).toBeGreaterThan(before + 2);
  const slots = (await app.store.runs({ limit: 100 })).map(({ run }) => run.trigger.time);
  expect(new Set(slots).size).toBe(slots.length);
});

test("a gate expires by a worker's timer while no bot runs", async () => {
  const { bot, app, start } = await startCluster(workflow("flow", [gate("g", { timeout: 1 })]), 1);
  bot.kill("SIGKILL");
  const run = await start();
  await expect.poll(async () => (await app.store.header(run.id)).run.status).toBe("expired");
});

test("a worker that does not see the workspaces says so, and takes work once it does", async () => {
  const { home, app, start } = await startCluster(workflow("flow", [mark("a")]), 0);
  const run = await start();
  renameSync(join(home, "workspaces"), join(home, "unmounted"));
  await startProcess(home, "worker", "does not see the shared workspaces");
  expect(linesOf(home, "marks")).toEqual([]);
  renameSync(join(home, "unmounted"), join(home, "workspaces"));
  expect((await app.engine.follow(run.id)).status).toBe("done");
});

test("a session keeps its history whichever worker takes the turn", async () => {
  const model = await startModel(({ messages }) => `turn ${messages.filter(({ role }) => role === "user").length}`);
  const { app, start } = await startCluster({ "workflows/flow.yaml": { mode: "session" } }, 2, {
    agents: { default: model.agent },
  });
  const say = () => start({ trigger: { source: "message", text: "Hello", conversation: "telegram:1" } });
  const runs = [await say(), await say(), await say()];
  expect((await app.engine.follow(runs[2].id)).result).toBe("turn 3");
});

test("a SQLite home moves in with its parked gate, and a backup brings it out again", async () => {
  const steps = [
    script("a", "echo 季度营收 > r.md"),
    call("file", "ingest_to_collection", { collection: "kb", path: "r.md" }),
    gate("g", { summaryFrom: "r.md" }),
    script("b", "cat r.md"),
  ];
  const home = makeHome(workflow("flow", steps, { sequential: true }));
  await cuegate(home, ["run", "flow"]);
  writeFiles(home, { "cuegate.yaml": { database: await server.create() } });
  expect((await cuegate(home, ["import"])).stderr).toContain("Copied 1 runs, with 1 open gates");
  expect((await cuegate(home, ["import"])).stderr).toContain("already holds runs");
  const restored = makeHome();
  await cuegate(home, ["backup", join(restored, "cuegate.db")]);
  cpSync(join(home, "workspaces"), join(restored, "workspaces"), { recursive: true });
  for (const where of [home, restored]) {
    expect(await cuegateJson(where, ["kb", "search", "营收"])).toHaveLength(1);
    expect((await cuegateJson(where, ["approve", "flow-0001"])).result).toBe("季度营收");
  }
  expect(await cuegateJson(home, ["run", "flow"])).toMatchObject({ id: "flow-0002", status: "waiting" });
});

test("a wrong URL is one clear error, without the password", async () => {
  const home = makeHome({
    "cuegate.yaml": { database: `postgres://u:loopback-password@127.0.0.1:${await freePort()}/x` },
  });
  const { exitCode, stderr } = await cuegate(home, ["worker"]);
  expect([exitCode, stderr]).toEqual([
    2,
    expect.stringMatching(/^PostgreSQL at 127.0.0.1:\d+\/x cannot be opened: .*ECONNREFUSED.*$/),
  ]);
  expect(stderr).not.toContain("loopback-password");
});

test("a URL's own options apply, and take none of ours away", async () => {
  const options = encodeURIComponent("-c statement_timeout=77s -c synchronous_commit=off");
  const database = await openPostgres(`${await server.create()}?options=${options}`);
  onTestFinished(() => database.close());
  const names = ["statement_timeout", "synchronous_commit", "search_path", "idle_in_transaction_session_timeout"];
  const settings = await Promise.all(names.map(async (name) => (await database.all(`SHOW ${name}`))[0][name]));
  expect(settings).toEqual(["77s", "on", "cuegate", "10s"]);
});

test("a workspace of its own that two machines do not share fails the run, which resumes once they do", async () => {
  const folder = join(makeHome(), "project");
  const database = await server.create();
  const steps = [script("write", "echo $WF_RUN_ID > r.md"), gate("g"), script("use", "cat r.md")];
  const files = { "cuegate.yaml": { database }, ...workflow("flow", steps, { workspace: folder }) };
  const [first, second] = [makeHome(files), makeHome(files)];
  await cuegate(first, ["run", "flow"]);
  await cuegate(first, ["approve", "flow-0001"]);
  cpSync(folder, `${folder}-older`, { recursive: true });
  await cuegate(first, ["run", "flow"]);
  renameSync(folder, `${folder}-shared`);
  renameSync(`${folder}-older`, folder);
  expect((await cuegateJson(second, ["approve", "flow-0002"])).error).toContain(
    "Mount one folder there on every worker",
  );
  renameSync(folder, `${folder}-older`);
  renameSync(`${folder}-shared`, folder);
  expect(await cuegateJson(second, ["resume", "flow-0002"])).toMatchObject({ status: "done", result: "flow-0002" });
});

test.each(["cuegate", "public"])(
  "knowledge of schema 1 with its tables in %s is kept by the upgrade",
  async (schema) => {
    const url = await server.create();
    const client = new pg.Client(url);
    await client.connect();
    // A URL with `options` of its own left the tables in `public`.
    await client.query(`CREATE SCHEMA cuegate; COMMENT ON SCHEMA cuegate IS '1'; SET search_path = ${schema}`);
    await createSchema1({ dialect: "postgres", exec: (script) => client.query(script) }, {});
    await client.query(`CREATE FUNCTION dispatch_run() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
    CREATE TRIGGER dispatch AFTER INSERT ON runs FOR EACH ROW EXECUTE FUNCTION dispatch_run()`);
    const long = `${"行,😀 and more\n".repeat(20_000)}Ask IT`;
    for (const [id, text] of Object.entries({ long, short: "IT" }))
      await client.query("INSERT INTO knowledge VALUES (DEFAULT, $1, 'kb', 'document', $1, '', '[]', '[]', $2)", [
        id,
        text,
      ]);
    await client.end();
    const { knowledge } = await openApp({ "cuegate.yaml": { database: url } }, { start: false });
    expect((await knowledge.search("IT")).map(({ id }) => id)).toEqual(["short", "long"]);
    expect((await knowledge.read("long")).text === long).toBe(true);
  },
);

test("a conversation, a secret and what is new outlast kills", async () =>
  runKilledJob({ database: await server.create() }));
