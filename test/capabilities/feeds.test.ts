import { readFileSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { openApp, workflow } from "../support/app.js";
import { call, sendAndFollow } from "../support/steps.js";
import { serve } from "./server.js";

const sample = (name) => readFileSync(new URL(`feeds/${name}`, import.meta.url));
const date = "2027-01-02T01:00:00.000Z";

async function read(answers) {
  const { url } = await serve((asked) => answers[Number(asked.url.slice(1))]);
  const config = { feeds: answers.map((_, index) => `${url}/${index}`) };
  const app = await openApp(workflow("flow", [call("read", "read_feed", { url: "{{config.feeds}}" })], { config }));
  const run = await app.run("flow");
  return { url, run, ...run.steps[0].outputs };
}

test("RSS, Atom and JSON Feed give items of one shape, in plain text", async () => {
  const { url, items } = await read(["rss.xml", "atom.xml", "feed.json"].map(sample));
  expect(items).toEqual([
    {
      id: "0012345678901234567890",
      title: "Q&A: Vec<T> explained",
      link: `${url}/posts/1?a=1&b=2`,
      date,
      summary: "One < two Three",
      feed: "Café news",
    },
    {
      id: "https://example.com/2",
      title: "It’s here",
      link: "https://example.com/2",
      date: "soon",
      summary: "Whole text",
      feed: "Café news",
    },
    {
      id: "tag:example.com,2027:1",
      title: "a & b",
      link: "https://example.com/blog/1",
      date,
      summary: "Option<T>",
      feed: "Releases",
    },
    { id: "7", title: "", link: "https://example.com/7", date, summary: "Short", feed: "Notes" },
  ]);
});

test("a feed reads the same with a byte-order mark, blank lines, or another encoding that it or its server names", async () => {
  const text = String(sample("rss.xml"));
  const { items } = await read([
    `\uFEFF\r\n\r\n${text.replaceAll("\n", "\r\n")}`,
    Buffer.from(`\uFEFF${text}`, "utf16le"),
    Buffer.from(text.replace("UTF-8", "ISO-8859-1"), "latin1"),
    { body: Buffer.from(text.replace(/.*\n/, ""), "latin1"), headers: { "content-type": "text/xml; charset=latin1" } },
    { body: text, headers: { "content-type": "text/xml; charset=latin1" } },
  ]);
  expect(items.map(({ feed }) => feed)).toEqual(Array(10).fill("Café news"));
});

const rss = (items) =>
  `<rss version="2.0"><channel><title>News</title>${items.map((item) => `<item>${item}</item>`).join("")}</channel></rss>`;

test("a feed in Windows-1252 keeps its euro sign and its quotes", async () => {
  const text = `<?xml version="1.0" encoding="windows-1252"?>${rss(["<title>\x93Only \x805\x94</title>"])}`;
  expect((await read([Buffer.from(text, "latin1")])).items[0].title).toBe("“Only €5”");
});

test("a date is never guessed at, and does not depend on the machine's zone", async () => {
  vi.stubEnv("TZ", "Asia/Taipei");
  onTestFinished(() => vi.unstubAllEnvs());
  const clear = [
    "Sat, 02 Jan 2027 01:00:00 GMT",
    "Fri, 1 Jan 27 20:00 EST",
    "2027-01-02T09:00:00+08:00",
    "2027-01-02 01:00:00",
    "2027-01-02T01:00:00",
    "January 2, 2027 1:00 AM",
  ];
  const unclear = ["Week 12", "04/01/2027 09:00", "Mon, 04 Jan 2027 09:00:00 CET"];
  const { items } = await read([rss([...clear, ...unclear].map((one) => `<title>A</title><pubDate>${one}</pubDate>`))]);
  expect(items.map((item) => item.date)).toEqual([...clear.map(() => date), ...unclear]);
});

test("dead feeds are named with their causes, and fail the step only when all are dead", async () => {
  const page = '<!DOCTYPE html><link rel="alternate" type="application/rss+xml" href="/feed.xml">';
  const dead = [
    { status: 503 },
    page,
    sample("rss.xml").subarray(0, 200),
    Buffer.from(String(sample("rss.xml")), "latin1"),
  ];
  const { run, count, failed } = await read([
    ...dead,
    sample("atom.xml"),
    "<rss><channel><title>Empty</title></channel></rss>",
  ]);
  expect([run.status, count]).toEqual(["done", 1]);
  expect(failed).toEqual(
    [/\/0 was not read: .* 503/, /web page.*\/feed.xml/, /not a whole RSS/, /is not UTF-8 text/].map((cause) =>
      expect.stringMatching(cause),
    ),
  );
  expect((await read(dead)).run.status).toBe("partial-failed");
});

test("a schedule warns of a dead feed once until it has been read again, and a person who asks is always told", async () => {
  let isUp = false;
  const { url } = await serve((asked) => (asked.url === "/live" || isUp ? sample("atom.xml") : { status: 503 }));
  const steps = [call("read", "read_feed", { url: [`${url}/live`, `${url}/shaky`] })];
  const app = await openApp(workflow("flow", steps, { quiet: true }));
  async function warns(source, conversation = "telegram:1") {
    const trigger = { source, conversation };
    const { id } = await sendAndFollow(app, { type: "start", workflow: "flow", inputs: {}, trigger });
    return (await app.store.outbox({ run: id })).some(({ notice }) => notice.text?.includes("shaky"));
  }
  expect([await warns("schedule"), await warns("schedule")]).toEqual([true, false]);
  expect([await warns("chat"), await warns("schedule", "telegram:2")]).toEqual([true, true]);
  isUp = true;
  await warns("schedule");
  isUp = false;
  expect(await warns("schedule")).toBe(true);
});
