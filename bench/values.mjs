// Passes a value of 10 MB through a run with a progress card, each time in a new process.
import { inProcess } from "./support/fresh.mjs";
import { withFolder } from "./support/measure.mjs";

const LENGTH = 10_000_000;
const SOURCES = { "A step's result": "{{steps.make.result}}", "An input": "{{input.text}}" };

export default async function measure(cuegate) {
  const rows = [];
  for (const [source, text] of Object.entries(SOURCES)) {
    for (const readers of [1, 20]) {
      const isInput = text.includes("input");
      const read = (_, index) => ({ id: `read${index}`, kind: "capability", call: "read", with: { text } });
      const steps = [
        ...(isInput ? [] : [{ id: "make", kind: "capability", call: "make" }]),
        ...Array.from({ length: readers }, read),
      ];
      const files = { "workflows/pass.json": { sequential: true, inputs: ["text"], steps } };
      const { written, cpu, memory } = await withFolder(files, (home) =>
        inProcess(cuegate, home, "values.mjs", "pass", LENGTH, isInput),
      );
      const what = `${source} of 10 MB, read by ${readers}`;
      rows.push(
        { name: `${what}: written`, value: written, unit: "MB", target: "25 MB, with SQLite's log" },
        { name: `${what}: CPU time`, value: cpu, unit: "ms" },
        { name: `${what}: peak memory, above the idle process`, value: memory, unit: "MB" },
      );
    }
  }
  return rows;
}
