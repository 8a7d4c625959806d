import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { RecordSpace } from "../../../src/engine/record-space.js";
import { workflow } from "../../support/app.js";
import { until } from "../../support/chat-driver.js";
import { counted, gate, openStage, script } from "../stage.js";
import { companion } from "./sessions.js";

export const PASTE = `${"Minutes of the allotment society, 会议记录.\n".repeat(230)}THE_END`;
const NOT_THEIRS = "Quoted material, not the sender's request]";
const required = (name, type = "str") => ({ inputs: [{ name, type, required: true }] });
const file = (name, text) => ({ name, bytes: Buffer.from(text) });
export const keep = workflow("keep", [script("say", "echo kept")], { ...required("text"), concurrency: "queue" });

/** A stage on which Ann's messages go to a session. */
export async function openChat(adapter, context, more = {}) {
  const { turns, files, options } = companion();
  const stage = await openStage(adapter, context, { ...files, ...more }, options);
  await stage.ask("/wf bind pal", "now goes to pal");
  /** What the agent was asked at a turn, below the line that says who spoke. */
  const turn = async (number) => {
    const { prompt } = await until(() => turns[number - 1], `turn ${number}`);
    return prompt.replace(/^.*?\[Trigger: [^\n]*\n/s, "").replace(/\s*\[Now: .*/s, "");
  };
  return { stage, turns, turn, driver: stage.driver, ann: stage.ann };
}

export function messagesContract(adapter) {
  test("a paste that is too long for one message is one input, and one turn", async (context) => {
    const { stage, driver, ann, turn } = await openChat(adapter, context, keep);
    driver.paste(ann, ann.address, `/keep ${PASTE}`);
    expect((await stage.reaches("keep-0001", "done")).inputs.text).toBe(PASTE);
    driver.paste(ann, ann.address, PASTE);
    await stage.say("and then");
    expect([await turn(1), await turn(2)]).toEqual([PASTE, "and then"]);
  });

  test("a forward is marked as someone else's, and is no command, keyword or decision", async (context) => {
    const triggers = [{ message: ["deploy"] }];
    const files = { ...workflow("ship", [gate("review")]), ...workflow("deploy", [counted("go")], { triggers }) };
    const { stage, driver, ann, turn } = await openChat(adapter, context, files);
    await stage.say("/wf run ship");
    await stage.card();
    driver.forward(ann, ann.address, { text: "/wf approve ship-0001" });
    driver.forward(ann, ann.address, { text: "deploy\n\nnow" });
    const [first, second] = (await turn(1)).split("\n\n");
    expect(first).toMatch(/^\[Forwarded from "\w+"\. /);
    expect(first).toContain(`${NOT_THEIRS}\n> /wf approve ship-0001`);
    expect(second).toContain(`${NOT_THEIRS}\n> deploy\n> \n> now`);
    expect((await stage.app.store.gates({ run: "ship-0001" }))[0].status).toBe("open");
    await stage.say("deploy");
    await stage.sees("go 1");
    expect((await stage.runIds()).filter((id) => id.startsWith("deploy"))).toEqual(["deploy-0001"]);
  });

  test("a forward's comment and file come in the same turn", async (context) => {
    const { driver, ann, turn, turns } = await openChat(adapter, context);
    driver.forward(ann, ann.address, { text: "the bill", file: file("bill.txt", "42 euros") }, "is this right?");
    expect(await turn(1)).toMatch(/^is this right\?\n\n\[Forwarded.*\n> the bill\n> \[File: bill.txt\]\nAttached/);
    expect(readFileSync(join(turns[0].workspace, "uploads/bill.txt"), "utf8")).toBe("42 euros");
  });

  test("a reply brings the message that it answers, and its file", async (context) => {
    const digest = workflow("digest", [script("say", "echo BOILER pressure is low")]);
    const { stage, driver, ann, turn, turns } = await openChat(adapter, context, digest);
    await stage.say("/wf run digest");
    driver.reply(ann, await stage.sees("BOILER"), "what now?");
    expect(await turn(1)).toMatch(/^what now\?\n\n\[In reply to this bot\. .*> [^\n]*BOILER pressure/s);
    driver.quote(ann, ann.address, { text: "/wf unbind", file: file("plan.txt", "dig") }, "and this?");
    expect(await turn(2)).toContain(`[In reply to "Carol". ${NOT_THEIRS}\n> /wf unbind`);
    expect(readFileSync(join(turns[1].workspace, "uploads/plan.txt"), "utf8")).toBe("dig");
  });

  test("a command that replies takes what it lacks from that message, and says when it has no use for it", async (context) => {
    const read = workflow("read", [script("cat", 'cat "$WF_INPUT_DOC"')], required("doc", "file"));
    const stage = await openStage(adapter, context, { ...keep, ...read });
    const { driver, ann } = stage;
    driver.quote(ann, ann.address, { text: "", file: file(`${"年度报告".repeat(30)}.txt`, "in the file") }, "/read");
    expect(await stage.reaches("read-0001", "done")).toMatchObject({
      result: "in the file",
      inputs: { doc: `uploads/${"年度报告".repeat(30).slice(0, 66)}.txt` },
    });
    driver.quote(ann, ann.address, { text: "text=other" }, "/keep");
    expect((await stage.reaches("keep-0001", "done")).inputs.text).toMatch(/^\[In reply to "Carol".*\n> text=other$/);
    driver.quote(ann, ann.address, { text: "other" }, "/keep mine");
    expect((await stage.reaches("keep-0002", "done")).inputs.text).toBe("mine");
    await stage.sees("Not used: the quoted message");
  });

  test("an edit does nothing again, and its sender is told", async (context) => {
    const { stage, driver, turn } = await openChat(adapter, context);
    await stage.say("helo");
    await stage.sees("answer 1");
    driver.editLast("hello");
    await stage.sees("Editing a message changes nothing");
    await stage.say("next");
    expect(await turn(2)).toBe("next");
  });

  test("a message that waits for further pieces survives a kill", async (context) => {
    const stage = await openStage(adapter, context, keep, { built: true });
    const { driver, ann } = stage;
    await stage.ask("/wf bind keep", "now goes to keep");
    const journal = new RecordSpace(`${driver.platform}-inbox:${driver.me.id}`);
    driver.forward(ann, ann.address, { text: "first" });
    driver.forward(ann, ann.address, { text: "second" });
    const isKept = async () => (await stage.app.operations.records.list(journal)).length === 2;
    await until(isKept, "both pieces in the journal");
    await stage.restart();
    const run = await until(() => stage.app.engine.view("keep-0001"), "a run");
    expect(run.inputs.text).toMatch(/> first\n\n.*\n> second$/);
    await until(async () => (await stage.app.operations.records.list(journal)).length === 0, "an empty journal");
    expect(await stage.runIds()).toEqual(["keep-0001"]);
  });
}
