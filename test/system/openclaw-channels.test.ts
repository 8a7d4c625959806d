import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { workflow } from "../support/app.js";
import type { Person } from "../support/chat-driver.js";
import { cuegate } from "../support/command.js";
import { startDiscordServer } from "../support/discord-server.js";
import { serveModel } from "../support/model.js";
import { startSlackServer } from "../support/slack-server.js";
import { setUpGateway } from "./openclaw-gateway.js";

const files = workflow("post", [
  { id: "draft", kind: "script", run: "echo Draft" },
  { id: "review", kind: "gate", title: "Publish it?", summary: "{{steps.draft.result}}", reviseTo: "draft" },
  { id: "publish", kind: "script", run: "echo Published" },
]);

describe.each([
  ["Discord", startDiscordServer],
  ["Slack", startSlackServer],
])("on the host's %s channel", (name, startServer) => {
  let server: Awaited<ReturnType<typeof startServer>>;
  let model: Awaited<ReturnType<typeof serveModel>>;
  let gateway: Awaited<ReturnType<typeof setUpGateway>>;
  let ada: Person;
  let eve: Person;

  beforeAll(async () => {
    server = await startServer();
    server.settings.messageContent = true;
    model = await serveModel(() => "Host reply.");
    [ada, eve] = ["Ada", "Eve"].map((name) => server.person(name));
    gateway = await setUpGateway({ server, model, owner: ada, members: [], files });
    await gateway.start();
  });

  afterEach(({ task }) => {
    if (task.result.state === "fail") console.error(gateway.output().slice(-6000), server.violations);
  });

  afterAll(async () => {
    await gateway?.remove();
    await Promise.all([server.close(), model.stop()]);
  });

  const texts = (conversation) => server.messages(conversation).map(({ text }) => text);
  async function shown(conversation, words) {
    await expect.poll(() => texts(conversation).join("\n")).toContain(words);
    return server.messages(conversation).findLast(({ text }) => text.includes(words));
  }

  /** The host learns of a card's buttons only after Discord has answered its send. A test can press before that. */
  async function press(person, card, label) {
    const deliveries = async () => (await cuegate(gateway.cuegateHome, ["show", "post-0001"])).stdout;
    await expect.poll(deliveries).not.toMatch(/ to .*: pending/);
    await server.press(person, card, label);
  }

  test("a typed /wf runs with no error from the host, and a stranger's press does not use up the buttons", async () => {
    const group = server.group();
    server.post(ada, group, "/wf run post");
    const card = await shown(group, "Publish it?");
    await press(eve, card, "Approve");
    await press(ada, card, "Revise");
    await shown(group, "What should change");
    server.post(ada, group, "Shorter");
    await press(ada, await shown(group, "round 2"), "Approve");
    await shown(group, "Published");
    expect(texts(group).join()).not.toMatch(/couldn't produce|Host reply/);
  });

  if (name !== "Discord") return;

  test("a card whose buttons can expire says what to type, and that works", async () => {
    server.post(ada, ada.address, "/wf run post");
    const { text } = await shown(ada.address, "If the buttons have expired");
    server.post(ada, ada.address, text.match(/Approve: `(.*?)`/)[1]);
    await shown(ada.address, "Published");
  });
});
