import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { counted } from "../chat/stage.js";
import { hasBegun, held, pidsOf } from "../reliability/support/held.js";
import { openRig } from "../reliability/support/rig.js";
import { workflow } from "../support/app.js";

// A limit on the size of files, set on the running bot with util-linux's prlimit, makes every write of its store fail.
test("a full disk is reported, and work goes on once there is room", async (context) => {
  const files = {
    ...workflow("save", [held("work"), counted("next")], { sequential: true }),
    ...workflow("other", [counted("other")]),
  };
  const rig = await openRig(context, { platforms: ["telegram"], people: 2, files });
  const [
    {
      server,
      people: [ann, bob],
    },
  ] = rig.chats;
  const limitFiles = (bytes) => execFileSync("prlimit", [`--pid=${rig.bot().pid}`, `--fsize=${bytes}:`]);
  await rig.start();
  await server.say(ann, ann.address, "/wf run save");
  await hasBegun(rig, "work");
  limitFiles(1);

  rig.write({ "work.go": "" });
  await rig.says("cannot be written");
  expect((await rig.api("/api/workflows/other/execute", {})).status).toBe(500);
  await server.say(bob, bob.address, "/wf run other");
  await rig.waitFor(() => rig.output().match(/Telegram.*cannot be written/), "a report on the command");
  expect(rig.output()).not.toContain("Telegram cannot be reached");
  expect([rig.read("next.count"), rig.read("other.count")]).toEqual(["", ""]);

  limitFiles("unlimited");
  await rig.sees(server, ann.address, "next 1");
  await rig.sees(server, bob.address, "other 1");
  expect([pidsOf(rig, "work").length, (await rig.api("/api/runs")).body.length]).toEqual([1, 2]);
});
