import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { bindStart } from "../../src/engine/start-inputs.js";
import { appWith, startRun } from "../agents/harness.js";
import { openStage } from "../chat/stage.js";
import { serve } from "../network/proxy-server.js";
import { workflow } from "../support/app.js";
import { until } from "../support/chat-driver.js";
import { startModel, toolCall } from "../support/model.js";
import { telegramAdapter } from "../telegram/adapter.js";

const bytesOf = (name) => readFileSync(join(import.meta.dirname, "fixtures", name));
const inWorkspace = (...names) => Object.fromEntries(names.map((name) => [`workspaces/w/${name}`, bytesOf(name)]));
const calling = (...calls) =>
  startModel(({ messages }) => {
    const call = calls[messages.filter(({ role }) => role === "tool").length];
    return call ? toolCall(...call) : "Done.";
  });

test("an agent reads and searches documents, and is told what was not searched", async () => {
  const model = await calling(
    ["read_file", { path: "lease.docx" }],
    ["search_files", { text: "MAY" }],
    ["read_file", { path: "a.html" }],
    ["read_file", { path: "a.html", markup: true }],
  );
  const page = "<p>In <b>M</b>ay</p>";
  const files = { ...inWorkspace("lease.docx", "lease.pdf", "locked.pdf"), "workspaces/w/a.html": page };
  const app = await appWith({ prompt: "Go." }, { config: { agents: { default: model.agent } }, files });
  const { steps } = await app.run("w");
  const [word, found, text, markup] = model.requests.at(-1).toolResults;
  expect(word).toContain("Rent & fees: 900");
  expect(found.split("\n")).toEqual([
    "a.html:1: In May",
    "lease.pdf:2: Rent is due in May.",
    expect.stringContaining("Not searched: locked.pdf is protected by a password"),
  ]);
  expect([text, markup]).toEqual([expect.stringMatching(/^In May\n.*markup/), page]);
  expect(steps[0].notes).toEqual([expect.stringContaining("locked.pdf is protected")]);
});

test.for([[[]], [undefined]])(
  "a model with no tool calls is sent the text of the attachments (tools: %j)",
  async ([tools]) => {
    const refusal = { status: 400, error: { message: "small does not support tools" } };
    const model = await startModel((request) => (request.tools.length > 0 ? refusal : "Done."));
    const fields = { inputs: ["good", "bad"].map((name) => ({ name, type: "file" })) };
    const config = { agents: { default: model.agent } };
    const app = await appWith({ prompt: "Compare {{input.good}} and {{input.bad}}.", tools }, { config, fields });
    await startRun(app, { attachments: ["lease.pdf", "scan.pdf"].map((name) => ({ name, bytes: bytesOf(name) })) });
    const { prompt } = await until(() => model.requests.find((request) => request.tools.length === 0), "a request");
    expect(prompt).toMatch(/Rent is due in May.*Not read: \S*scan.pdf has no text/s);
  },
);

test.for([
  ["takes", undefined],
  ["refuses", [expect.stringContaining("the model did not take it as a scan")]],
])("a scan goes to a model that reads PDFs, which %s it", async ([verdict, notes]) => {
  const model = await calling(["read_file", { path: "scan.pdf" }]);
  const shown = [];
  const port = await serve(async (request, response) => {
    const body = Buffer.concat(await request.toArray());
    const blocks = JSON.parse(body).messages.flatMap(({ content }) => content);
    const document = blocks.find(({ type }) => type === "document");
    if (document) shown.push(document.source.data);
    const error = { type: "invalid_request_error", message: "A maximum of 100 PDF pages may be provided." };
    if (document && verdict === "refuses") return response.writeHead(400).end(JSON.stringify({ type: "error", error }));
    const answer = await fetch(model.url + request.url, { method: "POST", body });
    response.writeHead(200, { "content-type": answer.headers.get("content-type") }).end(await answer.text());
  });
  const agent = { model: "anthropic/claude-sonnet-4-5", baseUrl: `http://127.0.0.1:${port}/v1`, apiKey: "none" };
  const app = await appWith(
    { prompt: "Go." },
    { config: { agents: { default: agent } }, files: inWorkspace("scan.pdf") },
  );
  const [step] = (await app.run("w")).steps;
  expect(shown).toEqual([bytesOf("scan.pdf").toString("base64")]);
  expect([step.status, step.notes?.length ? step.notes : undefined]).toEqual(["done", notes]);
});

test("whoever sent a file that could not be read is told so in their chat", async (context) => {
  const model = await startModel(({ prompt, toolResults }) =>
    toolResults.length > 0 ? "Looks fine." : toolCall("read_file", { path: /Sum up (\S+)/.exec(prompt)[1] }),
  );
  const inputs = [{ name: "doc", type: "file", required: true }];
  const files = workflow("sum", [{ id: "a", kind: "agent", prompt: "Sum up {{input.doc}}" }], { inputs });
  const stage = await openStage(telegramAdapter, context, files, { config: { agents: { default: model.agent } } });
  await stage.say("/sum", stage.ann, stage.ann.address, [{ name: "_my_scan_.pdf", bytes: bytesOf("scan.pdf") }]);
  await stage.sees(/⚠️ Not read: \S*_my_scan_.pdf has no text: it is a scan/);
});

test("a document is filed as its text, and one that cannot be read fails the step", async () => {
  const ingest = (path) => ({ kind: "capability", call: "ingest_to_collection", with: { collection: "c", path } });
  const files = inWorkspace("part-scan.pdf", "locked.xlsx");
  const app = await appWith([ingest("part-scan.pdf"), ingest("locked.xlsx")], { files });
  const { steps } = await app.run("w");
  expect((await app.knowledge.search("rent"))[0].snippet).toContain("due in May");
  expect(steps[0].notes).toEqual([expect.stringContaining("no text on page 2")]);
  expect(steps[1].error).toContain("locked.xlsx is protected by a password");
});

test.for([
  ["a scan", bytesOf("scan.pdf"), null],
  ["blank UTF-16", Buffer.from("\ufeff \r\n", "utf16le"), expect.stringContaining("is empty")],
  ["a cut Word file", bytesOf("lease.docx").subarray(0, 900), expect.stringContaining("is damaged")],
])("file_nonempty judges %s by its content", async ([, bytes, error]) => {
  const step = { kind: "script", run: "true", check: { file_nonempty: { path: "f" } } };
  const app = await appWith(step, { files: { "workspaces/w/f": bytes } });
  expect((await app.run("w")).steps[0].error).toEqual(error);
});

test("a long name is cut between characters", () => {
  const attachments = ["周", "😀"].map((letter) => ({ name: `a${letter.repeat(99)}.pdf`, bytes: Buffer.of(1) }));
  const names = [...bindStart([], { attachments }).attachments.keys()].map((path) => path.split("/").at(-1));
  expect(names).toEqual([`a${"周".repeat(66)}.pdf`, `a${"😀".repeat(49)}.pdf`]);
});
