import { command } from "./support/fresh.mjs";
import { medianTime, withFolder } from "./support/measure.mjs";

export default async function authoring(cuegate) {
  const cases = Array.from({ length: 100 }, (_, index) => ({
    name: `case ${index}`,
    inputs: { note: `Note ${index}` },
    given: { classify: { type: "tasks", tasks: ["call", "pay", "write"] }, review: { revise: "shorter" } },
    expect: { status: "done", ran: ["brief", "file"] },
  }));
  const value = await withFolder({ "tests/triage.json": { workflow: "triage", cases } }, (home) =>
    medianTime(5, () => command(cuegate, home, ["test"])),
  );
  return [
    { name: "`cuegate test` of 100 cases, each with a map and a revision", value, unit: "ms", target: "under 2,000" },
  ];
}
