import { describe, expect, test } from "vitest";
import { isRunning } from "../agents/processes.js";
import { counted, gate, script } from "../chat/stage.js";
import { workflow } from "../support/app.js";
import { hasBegun, held, pidsOf } from "./support/held.js";
import { openRig, type Rig, SHIFTED_CLOCK } from "./support/rig.js";

const HOUR_MS = 3_600_000;
const inOrder = { sequential: true };
const PLATFORMS = ["telegram", "discord"];

const hasGone = (rig: Rig, pid) => rig.waitFor(() => !isRunning(pid), `process ${pid} to end`);

describe.concurrent("faults", () => {
  test("SIGTERM lets a step finish, stops one that does not, and leaves both runs resumable", async (context) => {
    const files = {
      ...workflow("quick", [held("brief"), counted("next")], inOrder),
      ...workflow("slow", [counted("first"), held("long")], inOrder),
    };
    const rig = await openRig(context, { files });
    await rig.start();
    const [quick, slow] = [await rig.execute("quick"), await rig.execute("slow")];
    await hasBegun(rig, "brief");
    const pid = await hasBegun(rig, "long");
    const stopping = rig.stop("SIGTERM");
    await rig.waitFor(async () => (await rig.api("/api/workflows/slow/execute", {})).status !== 409, "the drain");
    rig.write({ "brief.go": "" });
    expect((await stopping).exitCode).toBe(0);
    expect(isRunning(pid)).toBe(false);

    rig.write({ "long.go": "" });
    await rig.start();
    await rig.reaches(quick, "done");
    await rig.reaches(slow, "interrupted");
    expect((await rig.json("resume", slow)).status).toBe("done");
    expect([pidsOf(rig, "brief").length, pidsOf(rig, "long").length, rig.read("first.count")]).toEqual([1, 2, "\n"]);
  });

  test("a suspended bot keeps its step, and no other process takes it over", async (context) => {
    const files = workflow("nap", [{ ...held("work"), idempotent: true }, counted("next")], inOrder);
    const rig = await openRig(context, { files });
    await rig.start();
    const run = await rig.execute("nap");
    const pid = await hasBegun(rig, "work");
    rig.bot().kill("SIGSTOP");
    rig.write({ "work.go": "" });
    await hasGone(rig, pid);
    expect((await rig.json("show", run)).status).toBe("running");
    expect((await rig.json("resume", run)).refused).toBe("not-resumable");
    expect((await rig.cli(["start"])).stderr).toContain("already running");
    rig.bot().kill("SIGCONT");
    await rig.reaches(run, "done");
    expect([pidsOf(rig, "work"), rig.read("next.count")]).toEqual([[pid], "\n"]);
  });

  test("clock jumps neither repeat nor time out a running step, nor silence a chat", async (context) => {
    const files = {
      ...workflow("long", [{ ...held("work"), idempotent: true }]),
      ...workflow("ask", [gate("review", { timeout: "1h" })]),
    };
    const rig = await openRig(context, { platforms: ["telegram"], files, node: SHIFTED_CLOCK });
    const [
      {
        server,
        people: [ann],
      },
    ] = rig.chats;
    await rig.start();
    const [run, asking] = [await rig.execute("long"), await rig.execute("ask")];
    await hasBegun(rig, "work");
    await rig.shiftClock(5 * HOUR_MS);
    await rig.reaches(asking, "expired");

    server.inject({ kind: "rate-limit", seconds: 1 });
    await server.say(ann, ann.address, "/wf gates");
    await rig.waitFor(() => server.writes.length > 0, "a refused send");
    await rig.shiftClock(-5 * HOUR_MS);
    await rig.sees(server, ann.address, "No gate");
    rig.write({ "work.go": "" });
    await rig.reaches(run, "done");
    expect([pidsOf(rig, "work").length, server.violations]).toEqual([1, []]);
  });

  test.for(PLATFORMS)("a result outlasts an hour without %s", async (platform, context) => {
    const rig = await openRig(context, {
      platforms: [platform],
      files: workflow("job", [held("work")]),
      node: SHIFTED_CLOCK,
    });
    const [
      {
        server,
        people: [ann],
      },
    ] = rig.chats;
    await rig.start();
    await server.say(ann, ann.address, "/wf run job");
    await rig.sees(server, ann.address, "job-0001");
    await server.outage();
    rig.write({ "work.go": "" });
    await rig.says("will be tried again");
    const ending = async () => (await rig.api("/api/runs/job-0001/deliveries")).body.at(-1);
    await rig.reaches("job-0001", "done");
    await rig.shiftClock(HOUR_MS);
    const { attempts } = await ending();
    await rig.waitFor(async () => (await ending()).attempts > attempts, "a try after the hour");
    expect((await ending()).status).toBe("pending");
    await server.restore();
    await rig.waitFor(async () => (await ending()).status === "sent", "the delivery");
    expect(server.messages(ann.address).filter(({ text }) => text.includes("work over"))).toHaveLength(1);
    expect(pidsOf(rig, "work")).toHaveLength(1);
  });

  test.for(PLATFORMS)("a storm of 429s from %s delays every result and loses none", async (platform, context) => {
    const files = workflow("job", [script("work", 'echo "result of $WF_RUN_ID"')], { concurrency: "parallel" });
    const rig = await openRig(context, { platforms: [platform], people: 8, files });
    const [{ server, people }] = rig.chats;
    await rig.start();
    for (const person of people) {
      for (let count = 0; count < 3; count++)
        server.inject({ kind: "rate-limit", seconds: 1, conversation: person.address });
      await server.say(person, person.address, "/wf run job");
    }
    for (const { address } of people) await rig.sees(server, address, "result of");
    const results = people.flatMap(({ address }) =>
      server.messages(address).flatMap(({ text }) => text.match(/result of .*/s) ?? []),
    );
    expect([results.length, new Set(results).size, server.violations]).toEqual([8, 8, []]);
    expect(server.writes.filter(({ status }) => status === 429)).toHaveLength(24);
  });

  test("a hung agent is timed out and killed, and its slot serves the next run", async (context) => {
    const stubborn = { command: ["sh", "-c", 'trap "" TERM; echo $$ >> "$HOME/stubborn.pids"; sleep 300'] };
    const ask = (agent, prompt, timeout) => [{ id: "ask", kind: "agent", agent, prompt, timeout }];
    const files = { ...workflow("hang", ask("stubborn", "Hello", 1)), ...workflow("fine", ask("echo", "Hello", 60)) };
    const rig = await openRig(context, {
      files,
      config: { agents: { stubborn, echo: { command: ["cat"] } }, maxAgents: 1 },
    });
    await rig.start();
    const hung = await rig.execute("hang");
    const pid = await hasBegun(rig, "stubborn");
    await rig.reaches(await rig.execute("fine"), "done");
    expect((await rig.reaches(hung, "partial-failed")).error).toContain("timed out after 1 s");
    await hasGone(rig, pid);
  });
});
