// Prints the benchmark as Markdown tables. Usage: npm run bench [-- PART...]
import { cpus, totalmem } from "node:os";
import { resolve } from "node:path";

const PARTS = {
  peers: "./peers/compare.mjs",
  engine: "./engine.mjs",
  waits: "./waits.mjs",
  authoring: "./authoring.mjs",
  wide: "./wide.mjs",
  features: "./features.mjs",
  values: "./values.mjs",
  chat: "./chat.mjs",
  discord: "./discord.mjs",
  slack: "./slack.mjs",
  activity: "./activity.mjs",
  agents: "./agents.mjs",
  documents: "./documents.mjs",
  checkout: "./checkout.mjs",
  web: "./web.mjs",
  hosts: "./hosts.mjs",
  cluster: "./cluster.mjs",
};
const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS);
const unknown = names.find((name) => !(name in PARTS));
if (unknown) throw new Error(`There is no part called ${unknown}. The parts are: ${Object.keys(PARTS).join(", ")}`);

const cuegate = resolve(process.env.CUEGATE_BUILD ?? "dist", "cli.cjs");
const figure = (value) =>
  Math.abs(value) >= 100 ? Math.round(value).toLocaleString("en") : Number(value.toPrecision(3));
console.log(`Node ${process.version}, ${cpus().length} x ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GB`);
for (const name of names) {
  const rows = await (await import(PARTS[name])).default(cuegate);
  console.log(`\n## ${name}\n\n| Measure | Figure | Target |\n|---|---|---|`);
  for (const { name: measure, value, unit, target } of rows)
    console.log(`| ${measure} | ${figure(value)} ${unit} | ${target ?? ""} |`);
}
