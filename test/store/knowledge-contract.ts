import { describe, expect, test } from "vitest";
import { spellingsOf } from "../../src/config/secrets.js";
import { createKnowledge } from "../../src/knowledge/knowledge.js";

/** `fresh` makes an empty database, and gives a function that connects to it. */
export function knowledgeContract(name, fresh) {
  describe(`knowledge on ${name}`, () => {
    const open = async (options) => createKnowledge(await (await fresh())(), options);
    const titlesIn = (knowledge) => async (query, options) =>
      (await knowledge.search(query, options)).map(({ title }) => title);

    test("whatever is filed has its secrets blanked, also where JSON spells one another way", async () => {
      const secret = 'plum"4711';
      let secrets = spellingsOf(secret);
      const knowledge = await open({ secrets: () => secrets });
      const card = { collection: "notes", keys: [secret], title: secret, references: [secret] };
      const cardId = await knowledge.upsertCard({ ...card, body: JSON.stringify({ secret }) });
      const [documentId] = await knowledge.ingest("notes", [{ path: `${secret}.md`, text: `used ${secret}` }]);
      expect(await knowledge.has("notes", { path: `${secret}.md` })).toBe(true);
      secrets = [];
      expect(await knowledge.read(cardId)).toMatchObject({ title: "[redacted]", text: '{"secret":"[redacted]"}' });
      expect(await knowledge.read(documentId)).toMatchObject({ title: "[redacted].md", text: "used [redacted]" });
      expect(await knowledge.search("plum")).toEqual([]);
    });

    test("a secret that was filed before it was known is blanked before a snippet is cut", async () => {
      const secret = `plum4711${"j".repeat(300)}`;
      let secrets = [];
      const knowledge = await open({ secrets: () => secrets });
      const [id] = await knowledge.ingest("notes", [{ path: "a.md", text: `otter ${secret}` }]);
      secrets = [secret];
      const hits = [
        ...(await knowledge.search("otter")),
        ...(await knowledge.browse("notes", { offset: 0, limit: 1 })),
      ];
      expect(hits.map(({ snippet }) => snippet)).toEqual(["otter [redacted]", "otter [redacted]"]);
      expect((await knowledge.read(id)).text).toBe("otter [redacted]");
    });

    async function stocked() {
      const knowledge = await open();
      await knowledge.ingest("docs", [
        { path: "zh.md", text: "本周完成了工作流引擎的测试，用TypeScript写成。" },
        { path: "en.md", text: `${"Filler text. ".repeat(100)}The café is deploying new servers on Friday.` },
        { path: "servers.md", text: "Inventory" },
      ]);
      await knowledge.ingest("other", [{ path: "en.md", text: "Friday lunch" }]);
      return {
        knowledge,
        titles: titlesIn(knowledge),
      };
    }

    test("Chinese is found by one, two or more characters, and English by any form of a word", async () => {
      const { knowledge, titles } = await stocked();
      for (const query of ["测试", "试", "工作流引擎", "typescript 引擎", "引擎测试怎么样"])
        expect(await titles(query), query).toEqual(["zh.md"]);
      for (const query of ["deployed", "CAFE", "when is the café deploying"])
        expect(await titles(query), query).toEqual(["en.md"]);
      expect([await titles("试测"), await titles("server"), await titles("friday lunch")]).toEqual([
        [],
        ["servers.md", "en.md"],
        ["en.md"],
      ]);
      expect(await knowledge.search("friday", { collection: "docs" })).toMatchObject([
        { snippet: expect.stringMatching(/^….*on Friday\.$/) },
      ]);
    });

    test("a query is words, never syntax", async () => {
      const { titles } = await stocked();
      for (const query of ['"', "*", "-", "'; DROP TABLE knowledge; --", "body:", "NEAR(", "\0", "zq & !zr:*"])
        expect(await titles(query), query).toEqual([]);
      expect(await titles('"inventory*')).toEqual(["servers.md"]);
    });

    test("a document is replaced by its path, and a card by any of its keys", async () => {
      const { knowledge, titles } = await stocked();
      const [id] = await knowledge.ingest("docs", [{ path: "servers.md", text: "Racks" }]);
      expect([await titles("inventory"), (await knowledge.read(id)).text]).toEqual([
        [expect.stringMatching(/^servers.md \(filed/)],
        "Racks",
      ]);
      const card = (keys, body) =>
        knowledge.upsertCard({ collection: "docs", keys, title: "Card", body, references: [] });
      const ids = [
        ...(await Promise.all([card(["ka", "kb"], "apples"), card(["kb", "ka"], "apples")])),
        await card(["kc", "kb"], "pears"),
      ];
      expect(new Set(ids).size).toBe(1);
      expect([await titles("apples"), await titles("pears"), await titles("kc")]).toEqual([
        [expect.stringMatching(/^Card \(filed/)],
        ["Card"],
        ["Card"],
      ]);
      expect(await knowledge.collections()).toEqual([
        { name: "docs", documents: 3, cards: 1 },
        { name: "other", documents: 1, cards: 0 },
      ]);
    });

    test("a card with the keys of two others replaces both", async () => {
      const knowledge = await open();
      const card = (keys, body) => knowledge.upsertCard({ collection: "c", keys, title: "Acme", body, references: [] });
      const id = await card(["acme"], "price ten");
      await card(["acme-ltd", "acme-inc"], "price twenty");
      expect(await card(["acme", "acme-ltd"], "price thirty")).toBe(id);
      const current = (await knowledge.search("price")).filter(({ title }) => title === "Acme");
      expect(current.map(({ snippet }) => snippet)).toEqual(["price thirty"]);
      expect(await knowledge.search("twenty")).toHaveLength(1);
      expect(await card(["acme-inc"], "price forty")).toBe(id);
      expect(await knowledge.collections()).toEqual([{ name: "c", documents: 0, cards: 1 }]);
    });

    test("replaced text is kept whole, and found after current documents with its dates", async () => {
      let time = Date.UTC(2026, 0, 4, 20);
      const knowledge = await open({ now: () => time, timezone: () => "Asia/Taipei" });
      const [id] = await knowledge.ingest("reports", [{ path: "week.md", text: "Otters, otters, otters" }]);
      time += 7 * 86_400_000;
      const later = [{ path: "week.md", text: "Beavers mostly, and at the very end of the week two otters" }];
      for (const _ of [1, 2]) expect(await knowledge.ingest("reports", later)).toEqual([id]);
      const hits = await knowledge.search("otter");
      expect(hits).toMatchObject([
        { id, title: "week.md" },
        { title: "week.md (filed 2026-01-05, replaced 2026-01-12)" },
      ]);
      expect((await knowledge.read(hits[1].id)).text).toBe("Otters, otters, otters");
    });

    test("hundreds of earlier texts do not crowd out a current document", async () => {
      const knowledge = await open();
      const all = (text) => Array.from({ length: 250 }, (_, at) => ({ path: `${at}.md`, text }));
      await knowledge.ingest("docs", [
        ...all("otter otter"),
        { path: "kept.md", text: `otter ${"and more ".repeat(50)}` },
      ]);
      await knowledge.ingest("docs", all("beaver"));
      expect(await titlesIn(knowledge)("otter", { limit: 1 })).toEqual(["kept.md"]);
    });

    test("writers that replace one document at once lose none of their texts", async () => {
      const knowledge = await open();
      const texts = ["otter one", "otter two", "otter three", "otter one"];
      await Promise.all(texts.map((text) => knowledge.ingest("docs", [{ path: "a.md", text }])));
      const hits = await knowledge.search("otter");
      expect(new Set(hits.map(({ snippet }) => snippet))).toEqual(new Set(texts));
      expect(hits.filter(({ title }) => title === "a.md")).toHaveLength(1);
    });

    test("an old policy is found before 2,100 newer tickets that mention it", async () => {
      const knowledge = await open();
      await knowledge.ingest("docs", [{ path: "refund-policy.md", text: "Refunds are paid within 30 days." }]);
      const text = "The customer wrote in again to ask what is the refund policy for a late order.";
      await knowledge.ingest(
        "docs",
        Array.from({ length: 2100 }, (_, at) => ({ path: `tickets/${at}.md`, text })),
      );
      await knowledge.ingest("docs", [
        { path: "rare.md", text: "Zanzibar has one office, with a long name and a view." },
      ]);
      expect((await titlesIn(knowledge)("what is the refund policy"))[0]).toBe("refund-policy.md");
      expect((await titlesIn(knowledge)("customer order zanzibar"))[0]).toBe("rare.md");
    });

    test.each([
      ["IT", "Ask the IT desk"],
      ["IT desk", "Ask the IT desk"],
      ["the who", "A song by The Who"],
      ["deploy", "Deployment"],
      ["policies", "One policy"],
      ["1e5", "About 1e5 rows"],
      ["3.14", "Version 3.14 is out"],
      ["ann@example.com", "Write to ann@example.com"],
      ["हिन्दी", "यह हिन्दी है"],
      ["ПРИВЕТ", "привет всем"],
      ["ข้าว", "กินข้าวแล้ว"],
      ["x".repeat(400), `A ${"x".repeat(3000)}`],
    ])("a word finds its text, and no other (%#)", async (query, text) => {
      const knowledge = await open();
      await knowledge.ingest("docs", [
        { path: "yes", text },
        { path: "no", text: "A desk with nothing on top" },
      ]);
      expect(await titlesIn(knowledge)(query)).toEqual(["yes"]);
    });

    test("a long document is one hit, is read back whole, and is found by words that are far apart", async () => {
      const knowledge = await open();
      const text = `aardvark\n${"row,of,data,😀\n".repeat(20_000)}zebra`;
      const [id] = await knowledge.ingest("docs", [
        { path: "big.csv", text },
        { path: "small.md", text: "aardvark" },
      ]);
      expect((await knowledge.read(id)).text === text).toBe(true);
      for (const query of ["data", "zebra aardvark"]) expect(await titlesIn(knowledge)(query)).toEqual(["big.csv"]);
      expect((await knowledge.search("zebra"))[0].snippet).toMatch(/zebra$/);
    });

    test("text that a crash left unindexed is found by the next process", async () => {
      const connect = await fresh();
      const database = await connect();
      let writes = 0;
      const dying = {
        dialect: database.dialect,
        all: (...query) => database.all(...query),
        write: (statements) => (writes++ > 0 ? Promise.reject(new Error("killed")) : database.write(statements)),
      };
      await expect(createKnowledge(dying).ingest("docs", [{ path: "a.md", text: "otter" }])).rejects.toThrow("killed");
      expect(await titlesIn(createKnowledge(await connect()))("otter")).toEqual(["a.md"]);
    });
  });
}
