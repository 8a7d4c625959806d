import { expect, test } from "vitest";
import { workflow } from "../support/app.js";
import { writeFiles } from "../support/home.js";
import { openPlatform } from "./bare-platform.js";
import { agentOf, gate, script } from "./stage.js";

const roomy = { textLength: 2000, fileBytes: 8 * 2 ** 20, markup: "discord" };
const textOf = ({ file }) => Buffer.from(file.bytes).toString();
const filesIn = (sent) => sent.filter(({ file }) => file);
const printed = "{{steps.print.result}}";
/** Each way in which a script's output reaches chat. */
const WAYS = {
  summary: (print) => [print, gate("review", { summary: printed })],
  result: (print) => [print],
  observation: (print) => [{ ...print, observe: { label: "Output" } }, gate("review", { summary: "Go on?" })],
  message: (print) => [
    print,
    { id: "tell", kind: "capability", call: "send_message", with: { text: printed } },
    gate("review", { summary: "Go on?" }),
  ],
};

async function run(steps, { files = {}, ...options } = {}) {
  const chat = await openPlatform({ ...workflow("show", steps), ...files }, { ...roomy, ...options });
  await chat.say("/show");
  await chat.app.engine.follow("show-0001");
  const pending = () => chat.app.store.outbox({ status: "pending" });
  await expect.poll(async () => (await pending()).filter(({ notice }) => notice.kind !== "progress")).toEqual([]);
  return { ...chat, shown: chat.sent.map(({ text }) => text).join("\n") };
}

test.each(Object.keys(WAYS))("the megabytes of one %s are said to be cut, and attached whole", async (way) => {
  const { sent, shown } = await run(WAYS[way](script("print", "seq 300000")));
  const whole = Array.from({ length: 300_000 }, (_, index) => index + 1).join("\n");
  expect(shown).toContain("The whole text is in the attached file");
  expect(filesIn(sent).map((message) => textOf(message).trim() === whole)).toEqual([true]);
});

test("where no file can be sent, a card says that it is only the start, and where the rest is", async () => {
  const { shown } = await run(WAYS.summary(script("print", "seq 3000")), { fileBytes: 0 });
  expect(shown).toMatch(/cuegate show show-0001.*This is only the start/s);
  expect(shown).not.toContain("attached");
});

test("an empty value is said to be empty", async () => {
  expect((await run(WAYS.summary(script("print", "true")))).shown).toContain("The summary is empty");
});

test("output that the platform cannot show as it is comes as a file too", async () => {
  const { sent, shown } = await run(WAYS.summary(script("print", "printf 'a\\n```\\nb'")));
  expect(shown).toContain("cannot show it exactly");
  expect(filesIn(sent).map(textOf)).toEqual(["a\n```\nb"]);
});

test("a file that is not Markdown is previewed exactly, and a Markdown one is formatted", async () => {
  const shownAs = async (name) =>
    (await run([script("write", `echo '- a\n+ b' > ${name}`), gate("review", { summaryFrom: name })])).shown;
  expect(await shownAs("change.diff")).toContain("```\n- a\n+ b\n```");
  expect(await shownAs("notes.md")).toContain("• a");
});

test("a card says that a file is missing, or that this run did not write it", async () => {
  expect((await run([gate("review", { summaryFrom: "draft.md" })])).shown).toContain("No file matches draft.md");
  const files = { "workspaces/show/draft.md": "Last week's" };
  const { shown } = await run([gate("review", { summaryFrom: "draft.md" })], { files, admins: () => ["irc:ann"] });
  expect(shown).toContain("Not written by this run: draft.md");
});

test("a card that asks again says which file changed", async () => {
  const steps = [script("write", "echo first > draft.md"), gate("review", { summaryFrom: "draft.md" })];
  const { app, sent, sees, receive } = await run(steps);
  writeFiles((await app.store.header("show-0001")).run.workspace, { "draft.md": "second" });
  await receive({ kind: "press", action: sent.at(-1).buttons[0].action });
  expect((await sees("Asked again")).text).toMatch(/changed after it was shown: draft.md.*second/s);
});

test("a long error is attached whole", async () => {
  const { sent } = await run([script("print", "seq 400 >&2; exit 1")]);
  expect(filesIn(sent).map(textOf).join()).toContain("399\n400");
});

test("a rejection quotes the reason alone, whatever the person is called", async () => {
  const { say, sees } = await run([gate("review")]);
  await say("/wf reject show-0001 too dear", { sender: { id: "irc:dana", name: "Ops: Dana", authorised: true } });
  expect((await sees("show-0001** · rejected")).text).toMatch(/by Ops: Dana\n\n> too dear$/);
});

const SECRET = "s3cret_*value*_<9>";
const withSecret = { files: { ".env": `ERP_TOKEN='${SECRET}'`, "cuegate.yaml": { passEnv: ["ERP_TOKEN"] } } };

test("a secret is blanked before Markdown or a cut between messages can disguise it", async () => {
  const agents = { default: agentOf(() => `${SECRET} `.repeat(300)) };
  const { shown } = await run([{ id: "ask", kind: "agent", prompt: "Say it" }], { ...withSecret, agents });
  expect([shown.match(/redacted/g).length, /s3cret|value/.test(shown)]).toEqual([300, false]);
});

test("a binary file goes whole, or is withheld with the reason when it holds a secret", async () => {
  const write = "printf 'PK\\0lm-studio' > a.zip; printf 'PK\\0%s' \"$ERP_TOKEN\" > b.zip";
  const { sent, shown } = await run([script("write", write), gate("review", { summaryFrom: "*.zip" })], withSecret);
  expect(filesIn(sent).map(textOf)).toEqual(["PK\0lm-studio"]);
  expect(shown).toContain("b.zip is withheld");
});
