import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadHooks } from "../../src/triggers/hooks-file.js";
import { openApp } from "../support/app.js";
import { openCatalog } from "../support/catalog.js";
import { scriptedAgent } from "../support/steps.js";

const corpus = join(process.env.CUEGATE_OUTSIDE, "corpus");
const filesIn = (folder) => readdirSync(join(corpus, folder));

test.each(["workflows", "personas"])("all the %s load", (kind) => {
  const catalog = openCatalog();
  cpSync(join(corpus, kind), join(catalog.home, kind), { recursive: true });
  const entries = (kind === "workflows" ? catalog.list() : catalog.personas()).filter(({ shipped }) => !shipped);
  expect(entries.map(({ diagnostics }) => diagnostics)).toEqual(filesIn(kind).map(() => []));
});

test.each(filesIn("hooks"))("the hooks of %s load, with each unsupported action named", (name) => {
  const file = join(corpus, "hooks", name);
  const written = JSON.parse(readFileSync(file, "utf8"));
  const unsupported = written
    .flatMap(({ actions }) => actions.map(({ type }) => type))
    .filter((type) => type !== "log");
  const { hooks, diagnostics } = loadHooks(file, openCatalog());
  expect(hooks).toHaveLength(written.length);
  expect(diagnostics.map(({ message }) => message)).toEqual(
    unsupported.map((type) => `the action "${type}" is not supported`),
  );
});

test.each(filesIn("roles"))("the role graph %s runs to its end, through any loop", async (name) => {
  let reviews = 0;
  const sample = ({ type }) => (type === "array" ? ["x"] : type === "boolean" ? ++reviews > 1 : "x");
  const agent = scriptedAgent((_, { schema }) =>
    JSON.stringify(Object.fromEntries(Object.entries(schema.properties).map(([field, one]) => [field, sample(one)]))),
  );
  const text = readFileSync(join(corpus, "roles", name), "utf8");
  const app = await openApp({ "workflows/graph.yaml": text }, { agents: { default: agent } });
  expect((await app.run("graph", { prompt: "Go" })).status).toBe("done");
  expect(agent.prompts).toHaveLength(text.includes("notApproved") ? 5 : 1);
});
