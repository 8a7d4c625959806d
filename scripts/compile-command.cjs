// Runs the usual commands once, in a scratch home, and saves what V8 compiled for them. Usage: node THIS FOLDER
const { mkdirSync, mkdtempSync, rmSync, writeFileSync } = require("node:fs");
const { tmpdir } = require("node:os");
const { join } = require("node:path");

const WORKFLOW = `inputs: [{ name: word, default: x }]
steps:
  - id: say
    kind: script
    run: |
      echo "$WF_INPUT_WORD"
  - { id: ask, kind: gate, title: "{{steps.say.result}}?" }
`;

const USUAL = {
  short: ["run warm --json", "approve warm-0001 --json", "show warm-0001", "runs"],
  program: ["validate", "logs warm-0001"],
  hook: ["hook warm"],
};

async function compile(folder) {
  const home = mkdtempSync(join(tmpdir(), "cuegate-build-"));
  process.env.CUEGATE_HOME = home;
  mkdirSync(join(home, "workflows"));
  writeFileSync(join(home, "workflows/warm.yaml"), WORKFLOW);
  writeFileSync(join(home, "cuegate.yaml"), "history: 5\n");
  for (const [name, lines] of Object.entries(USUAL)) {
    const { script, main } = require(join(folder, "bundle.cjs")).loadBundle(join(folder, name));
    for (const line of lines) await main(["node", "cuegate", ...line.split(" ")]);
    writeFileSync(join(folder, `${name}.cache`), script.createCachedData());
  }
  rmSync(home, { recursive: true });
  rmSync(join(folder, "bundle.cjs"));
}

compile(process.argv[2]);
