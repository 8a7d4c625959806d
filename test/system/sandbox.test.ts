import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { openApp, workflow } from "../support/app.js";
import { cuegate } from "../support/command.js";
import { makeHome } from "../support/home.js";
import { fileIn, map, script, statusesOf } from "../support/steps.js";

test("a sandboxed script reaches its workspace, and none of what an ordinary one does", async () => {
  const server = createServer((socket) => socket.end()).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close());
  const outside = makeHome({ secret: "private" });
  const tries = {
    network: `bash -c ': > /dev/tcp/127.0.0.1/${server.address().port}'`,
    home: "cat ../../.env",
    store: "test -e ../../cuegate.db",
    elsewhere: `cat ${outside}/secret`,
    write: `touch ${outside}/$WF_INPUT_MARK`,
    variable: 'test -n "$FROM_HOST"',
    parent: `test -e /proc/${process.pid}/environ`,
    workspace: 'echo "$WF_INPUT_MARK" > made',
  };
  for (const sandbox of [false, true]) {
    const steps = Object.entries(tries).map(([id, run]) => script(id, run, { sandbox }));
    const app = await openApp(
      { ...workflow("flow", steps, { inputs: ["mark"] }), ".env": "A=b" },
      { env: { FROM_HOST: "x" } },
    );
    const run = await app.run("flow", { mark: String(sandbox) });
    const done = Object.keys(tries).filter((id) => statusesOf(run)[id] === "done");
    expect(done).toEqual(sandbox ? ["workspace"] : Object.keys(tries));
    expect([fileIn(run, "made"), existsSync(join(outside, String(sandbox)))]).toEqual([`${sandbox}\n`, !sandbox]);
  }
});

test("a sandbox runs a script file on the one item of a path input that it is at", async () => {
  const docs = makeHome({ "a.md": "A", "other.txt": "B" });
  const step = { id: "read", kind: "script", scriptFile: "read.sh", sandbox: true };
  const body = '#!/bin/sh\ncat "$WF_ITEM"; ls "$WF_INPUT_DOCS"; ! echo x 2>/dev/null > "$WF_ITEM"\n';
  const app = await openApp({
    ...workflow("flow", [map("m", "{{input.docs}}/*.md", [step])], { inputs: [{ name: "docs", type: "path" }] }),
    "workflows/read.sh": body,
  });
  expect((await app.run("flow", { docs })).steps[0].outputs).toEqual(["Aa.md"]);
});

test("a sandboxed script dies with Cuegate, even one that left its process group", async () => {
  const home = makeHome(workflow("flow", [script("a", "setsid sleep 31337 & touch up; wait", { sandbox: true })]));
  const sleepers = async () =>
    (await execa("sh", ["-c", "grep -lsxz 31337 /proc/[0-9]*/cmdline"], { reject: false })).stdout;
  const child = cuegate(home, ["run", "flow"]);
  await expect.poll(sleepers).not.toBe("");
  child.kill("SIGKILL");
  await expect.poll(sleepers).toBe("");
});
