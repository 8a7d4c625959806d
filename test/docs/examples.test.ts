import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { PLATFORMS } from "../../adapters/platforms.js";
import { loadConfig } from "../../src/config/load.js";
import { loadHooks } from "../../src/triggers/hooks-file.js";
import { openApp } from "../support/app.js";
import { openCatalog } from "../support/catalog.js";
import { makeHome } from "../support/home.js";
import { RECIPES } from "../support/recipes.js";

const pages = [".", "docs"].flatMap((folder) =>
  readdirSync(folder)
    .filter((name) => name.endsWith(".md"))
    .map((name) => join(folder, name)),
);
const examples = pages.flatMap((page) =>
  [...readFileSync(page, "utf8").matchAll(/^( *)```(yaml|json|markdown)( \w+)?\n([\s\S]*?)^\1```/gm)].map(
    ([, indent, format, kind = "", text], at) => ({
      where: `${page}, example ${at + 1}`,
      extension: format === "markdown" ? "md" : format,
      kind: kind.trim(),
      text: text.replace(new RegExp(`^${indent}`, "gm"), ""),
    }),
  ),
);

const problemsIn = {
  workflow: ({ text, extension }) =>
    openCatalog()
      .check(text, `example.${extension}`)
      .flatMap(({ diagnostics }) => diagnostics),
  persona: ({ text, extension }) =>
    openCatalog()
      .checkPersona(text, `example.${extension}`)
      .flatMap(({ diagnostics }) => diagnostics),
  hooks({ text }) {
    const catalog = openCatalog({ "hooks.yaml": text });
    return loadHooks(join(catalog.home, "hooks.yaml"), catalog).diagnostics;
  },
  config({ text }) {
    const env = Object.fromEntries([...text.matchAll(/\$\{(\w+)\}/g)].map(([, name]) => [name, "postgres://example"]));
    return loadConfig(makeHome({ "cuegate.yaml": text }), env, { platforms: PLATFORMS }).warnings;
  },
  async test({ text }) {
    const files = { "workflows/expense.yaml": RECIPES.expense, "tests/expense.yaml": text };
    const app = await openApp(files, { start: false });
    const [{ diagnostics, cases }] = await app.operations
      .as({ user: { id: "operator", operator: true } })
      .admin.test({});
    return [...diagnostics, ...cases.flatMap(({ failures }) => failures)];
  },
};

test.each(examples.filter(({ kind }) => kind))("$where loads as a $kind", async (example) => {
  expect(await problemsIn[example.kind](example)).toEqual([]);
});

test("every YAML example says what it is, so that it is loaded", () => {
  expect(examples.filter(({ kind, extension }) => !kind && extension === "yaml").map(({ where }) => where)).toEqual([]);
});

test.each(pages)("the links of %s lead somewhere", (page) => {
  const anchorsOf = (file) =>
    [...readFileSync(file, "utf8").matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = [...readFileSync(page, "utf8").matchAll(/\]\((?!https?:)([^)#\s]*)(?:#([^)]+))?\)/g)].filter(
    ([, path, anchor]) => {
      const file = path ? join(dirname(page), path) : page;
      return !existsSync(file) || (anchor && !anchorsOf(file).includes(anchor));
    },
  );
  expect(broken.map(([link]) => link)).toEqual([]);
});
