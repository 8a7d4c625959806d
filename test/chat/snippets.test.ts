import { expect, test } from "vitest";
import { withoutMarkup } from "../../src/chat/markdown/without-markup.js";
import { openApp } from "../support/app.js";

const SECRET = "plum_4711_abcdefghijklmnopqrstuvwxyz";

async function filed(path, text) {
  const { knowledge } = await openApp({ ".env": `ERP_TOKEN=${SECRET}` }, { start: false });
  await knowledge.ingest("notes", [{ path, text }]);
  return knowledge;
}

test.for([
  ["a table", "a.md", "| Day | Tide |\n|---|---|\n| Mon | **neap** |\n\n---\n\n> Low", "Day Tide Mon neap Low"],
  ["a code block", "a.md", "Run:\n\n```sh\nls *.neap *.md\n```", "Run: ls *.neap *.md"],
  ["a name with no extension", "report-2026.10", "## The _neap_ tide", "The neap tide"],
  ["source code", "a.py", "# neap\n__all__ = a*b*c", "# neap __all__ = a*b*c"],
  ["a secret with escapes in it", "a.md", `neap ${SECRET.replaceAll("_", "\\_")}`, "neap [redacted]"],
])("a snippet for people reads well from %s", async ([, path, text, snippet]) => {
  const knowledge = await filed(path, text);
  expect(await knowledge.search("neap", { restate: withoutMarkup })).toMatchObject([{ snippet }]);
});

test("a snippet that begins inside emphasis has no stray mark, and a model's keeps the Markdown", async () => {
  const knowledge = await filed("a.md", `# Tides\n\n**${"very ".repeat(40)}low** at the neap`);
  const [[shown], [raw], [opening]] = await Promise.all([
    knowledge.search("neap", { restate: withoutMarkup }),
    knowledge.search("neap"),
    knowledge.browse("notes", { offset: 0, limit: 1, restate: withoutMarkup }),
  ]);
  expect(shown.snippet).toMatch(/^…[a-z ]+ low at the neap$/);
  expect(raw.snippet).toContain("low** at the neap");
  expect(opening.snippet).toMatch(/^Tides\s+very very/);
});

test.for([
  ["prose", "Some **words**.\n\n", "A **neap** tide", /words\. A neap tide Some words/],
  ["a code block", "Some **words**.\n\n", `\`\`\`\n${"# a\n\n".repeat(400)}# neap\n\`\`\``, /# a # neap Some words/],
  ["a link's address", "Words.\n\n", "[Tides](https://example.com/neap)", /example\.com\/neap/],
])("a match in %s, deep in a long text, is shown without reading all of it", async ([, filler, middle, snippet]) => {
  const knowledge = await filed("a.md", `${filler.repeat(1500)}${middle}\n\n${filler.repeat(1500)}`);
  let read = 0;
  const restate = (item) => {
    read += item.text.length;
    return withoutMarkup(item);
  };
  expect((await knowledge.search("neap", { restate }))[0].snippet).toMatch(snippet);
  expect(read).toBeLessThan(5000);
});
