import { createHmac } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { until } from "../support/chat-driver.js";
import { cuegate } from "../support/command.js";
import { makeHome } from "../support/home.js";
import { startModel, toolCall } from "../support/model.js";
import { recipe } from "../support/recipes.js";
import { startTelegramServer } from "../support/telegram-server.js";

const [release, translate] = ["release", "translate"].map((name) => recipe(name));

async function startChat() {
  const chat = await startTelegramServer();
  onTestFinished(() => chat.close());
  const ann = chat.person("Ann");
  const seen = (conversation, text, button) =>
    until(
      () =>
        chat
          .messages(conversation)
          .findLast(
            (one) => one.text.includes(text) && (!button || one.buttons.some(({ label }) => label.includes(button))),
          ),
      () => `"${text}" among ${JSON.stringify(chat.messages(conversation))}`,
    );
  return { chat, ann, seen, config: { ...chat.config([ann]), admins: [ann.address], http: { port: 0 } } };
}

/** A model that reads the file which its task names, and then answers from what it read. */
const reading = (pattern, answer) =>
  startModel(({ prompt, toolResults }) =>
    toolResults.length === 0
      ? toolCall("read_file", { path: pattern.exec(prompt)[1] })
      : answer(toolResults[0], prompt),
  );

test("a signed tag builds a release, which is deployed once its approver says so", async () => {
  const repo = makeHome({ Makefile: "test:\n\ttrue\ndeploy:\n\tgit describe --tags > ../deployed\n" });
  for (const line of ["init -q", "add .", "commit -qm Faster", "tag v1.4"])
    await execa("git", ["-c", "user.name=t", "-c", "user.email=t@example.invalid", ...line.split(" ")], { cwd: repo });
  const { chat, ann, seen, config } = await startChat();
  const file = release.replace("/srv/app.git", repo).replace("telegram:1234, discord:5678", ann.address);
  const home = makeHome({
    "cuegate.yaml": config,
    ".env": "RELEASE_SECRET=loopback-secret",
    "workflows/release.yaml": file,
  });
  const bot = cuegate(home, ["start"]);
  const [origin] = await until(() => bot.output().match(/http:\/\/127[\d.:]+/), "the bot");
  const push = async (ref_type) => {
    const body = JSON.stringify({ ref: "v1.4", ref_type });
    const headers = {
      "x-hub-signature-256": `sha256=${createHmac("sha256", "loopback-secret").update(body).digest("hex")}`,
    };
    return (await fetch(`${origin}/hooks/release`, { method: "POST", headers, body })).status;
  };
  expect([await push("branch"), await push("tag")]).toEqual([200, 202]);
  const card = await seen(ann.address, "Faster", "Approve");
  const deployed = join(home, "workspaces/release/release-0001/deployed");
  expect(existsSync(deployed)).toBe(false);
  await chat.press(ann, card, "Approve");
  await expect.poll(() => existsSync(deployed) && readFileSync(deployed, "utf8")).toBe("v1.4\n");
});

test("a folder is translated, and a resume does only the file that failed", async () => {
  let isDown = true;
  const model = await reading(/Read (.+\.md),/, (text) => (isDown && text === "two" ? "" : `${text} auf Deutsch`));
  const home = makeHome({
    ...model.files,
    "workflows/translate.yaml": translate,
    "handbook/a.md": "one",
    "handbook/deep/it's b.md": "two",
  });
  expect((await cuegate(home, ["run", "translate", "-i", "folder=./handbook", "-i", "language=German"])).exitCode).toBe(
    1,
  );
  isDown = false;
  model.requests.length = 0;
  const { exitCode, stdout } = await cuegate(home, ["resume", "translate-0001"]);
  const texts = ["a.md", "deep/it's b.md"].map((name) =>
    readFileSync(join(stdout.replace("The translations are in ", ""), name), "utf8"),
  );
  expect([exitCode, texts, model.requests.length]).toEqual([0, ["one auf Deutsch", "two auf Deutsch"], 2]);
});
