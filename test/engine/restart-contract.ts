import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { openApp, workflow } from "../support/app.js";
import { until } from "../support/chat-driver.js";
import { cuegate } from "../support/command.js";
import { makeHome, writeFiles } from "../support/home.js";
import { startModel, toolCall } from "../support/model.js";
import { agent, operator, script, stepOf } from "../support/steps.js";

/** `freshConfig` gives what names a new database, if the store is not the home's own file. */
export function restartContract(name, freshConfig) {
  /** The built command executes the runs. This process only sends commands and reads. */
  async function openTwo(files, settings = {}) {
    const config = { ...(await freshConfig()), http: false, ...settings };
    const home = makeHome({ ...files, "cuegate.yaml": config });
    const app = await openApp(
      {},
      { home, start: false, ...(config.database ? { role: "bot" } : { prefersBot: true }) },
    );
    const [command, ready] = config.database
      ? [["worker", "--slots", "4"], "is taking work"]
      : [["start"], "Cuegate is running"];
    let executor = cuegate(home, command);
    await expect.poll(executor.output).toContain(ready);
    const trigger = { source: "chat", conversation: "test:1" };
    return {
      app,
      home,
      start: async () => (await app.engine.send({ type: "start", workflow: "flow", inputs: {}, trigger })).run,
      waitsOf: async (run, kind) => (await app.store.openWaits({ run: run.id })).filter((wait) => wait.kind === kind),
      async stop(signal) {
        executor.kill(signal);
        await executor;
      },
      async restart() {
        executor = cuegate(home, command);
        await expect.poll(executor.output).toContain(ready);
      },
    };
  }

  describe(`with runs executed by another process, ${name}`, () => {
    test("a request for permission is answered from here, and is void once its agent's process has died", async () => {
      const model = await startModel(({ toolResults }) =>
        toolResults.length > 0 ? "Finished." : toolCall("write_file", { path: ".env", content: "A=1" }),
      );
      const flow = workflow("flow", [agent("a")], { concurrency: "parallel" });
      const { app, start, waitsOf, stop, restart } = await openTwo(flow, model.files["cuegate.yaml"]);
      const asked = (run) => until(async () => (await waitsOf(run, "permission"))[0], "a request");
      const permit = ({ token }, allow) => app.engine.send({ type: "permit", token, allow, by: operator });
      const outcome = async (run) => [
        (await app.engine.follow(run.id)).status,
        existsSync(join(run.workspace, ".env")),
      ];
      for (const allow of [true, false]) {
        const run = await start();
        expect(await permit(await asked(run), allow)).not.toHaveProperty("refused");
        expect(await outcome(run)).toEqual(["done", allow]);
      }

      const run = await start();
      const stale = await asked(run);
      await stop("SIGKILL");
      await restart();
      expect(await outcome(run)).toEqual(["interrupted", false]);
      expect(await app.store.outbox({ topic: `permission:${stale.token}` })).toMatchObject([
        { notice: { permission: { status: "withdrawn" } } },
      ]);
      await app.engine.send({ type: "resume", run: run.id, by: operator });
      const fresh = await asked(run);
      expect(await permit(stale, true)).toMatchObject({ refused: "superseded" });
      await permit(fresh, true);
      expect(await outcome(run)).toEqual(["done", true]);
    });

    test("a step that is backing off outlasts a kill, and is tried again no sooner than it was due", async () => {
      const flow = workflow("flow", [script("a", 'test -e "$CUEGATE_HOME/mended"', { retries: 5 })]);
      const { app, home, start, stop, restart } = await openTwo(flow);
      const run = await start();
      const isLong = ({ expiresAt }) => expiresAt - Date.now() > 1500;
      const wait = await until(
        async () => stepOf(await app.engine.view(run.id), "a").waits?.find(isLong),
        "a back-off",
      );
      await stop("SIGKILL");
      const { attempt } = stepOf(await app.engine.view(run.id), "a");
      writeFiles(home, { mended: "" });
      await restart();
      const step = stepOf(await app.engine.follow(run.id), "a");
      expect(step).toMatchObject({ status: "done", attempt: attempt + 1 });
      expect(step.startedAt).toBeGreaterThanOrEqual(wait.expiresAt);
    });

    test("SIGTERM with maxAgents: 1 interrupts only the run whose agent had begun", async () => {
      let release = () => {};
      const held = new Promise((resolve) => (release = () => resolve("Done.")));
      const model = await startModel(() => held);
      const flow = workflow("flow", [agent("a")], { concurrency: "parallel" });
      const { app, start, stop, restart } = await openTwo(flow, { ...model.files["cuegate.yaml"], maxAgents: 1 });
      const runs = [await start()];
      await until(() => model.requests.length, "the first agent");
      runs.push(await start(), await start(), await start());
      const isQueued = async ({ id }) =>
        stepOf(await app.engine.view(id), "a").waits?.some(({ kind }) => kind === "slot");
      for (const run of runs.slice(1)) await until(() => isQueued(run), "a wait for the slot");
      await stop("SIGTERM");
      expect(model.requests).toHaveLength(1);
      release();
      await restart();
      const ended = await Promise.all(runs.map(({ id }) => app.engine.follow(id)));
      expect(ended.map(({ status }) => status)).toEqual(["interrupted", "done", "done", "done"]);
      expect(ended.map((run) => stepOf(run, "a").attempt)).toEqual([1, 1, 1, 1]);
    });
  });
}
