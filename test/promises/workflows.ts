import fc from "fast-check";
import { agent, call, gate, map, script } from "../support/steps.js";

const ITEMS = ["x", "y"];
/** With each item's counted. It keeps the cases quick. */
const MAX_LANES = 6;

const countLanes = (list) =>
  list.reduce(
    (sum, { kind, blocks }) => sum + (blocks ? countLanes(blocks) * (kind === "map" ? ITEMS.length : 1) : 1),
    0,
  );

/** Around the sizes at which a value is saved to a file, stored apart, attached to a card, or too long for a variable. */
const size = fc.oneof(
  { weight: 12, arbitrary: fc.constantFrom(1, 0, 300) },
  { weight: 6, arbitrary: fc.constantFrom(5001, 13_000, 66_000, 130_000) },
  { weight: 1, arbitrary: fc.constant(2_000_000) },
);

/** One value's way: a step makes it, a gate may show it, and it reaches `take` by some route. */
const lane = (gates) =>
  fc.record({
    kind: fc.constant("lane"),
    size,
    route: fc.constantFrom("direct", "file", "file", "agent", "child", "message", "script"),
    isGated: gates,
    /** It is used only after all that follows it in its file, other gates included. */
    isLate: fc.boolean(),
    /** It waits for nothing above it. */
    isParallel: fc.boolean(),
    failsOnce: fc.constantFrom(false, false, false, true),
  });

/** Lanes in maps, children and switches. `gates` says how often a lane has one. */
export function blocksOf(gates = fc.boolean()) {
  const list = (block) => fc.array(block, { minLength: 1, maxLength: 2 });
  const around = (inner) =>
    fc.oneof(
      { weight: 3, arbitrary: lane(gates) },
      {
        weight: 3,
        arbitrary: fc.record({ kind: fc.constantFrom("child", "map", "map", "switch"), blocks: list(inner) }),
      },
    );
  const blocks = fc.array(around(fc.oneof(lane(gates), lane(gates), around(lane(gates)))), {
    minLength: 1,
    maxLength: 3,
  });
  return blocks.filter((list) => countLanes(list) <= MAX_LANES);
}

const resultOf = (id) => `{{steps.${id}.result}}`;

/** The files of a workflow called `name` and of its children, its lanes by id, and how many times a whole run takes. */
export function writeWorkflow(name, blocks, fields) {
  const files = {};
  const lanes = new Map();
  let takes = 0;
  let count = 0;

  function file(own, steps, more = {}) {
    const inputs = [{ name: "items", default: "" }, "value"];
    files[`workflows/${own}.yaml`] = { name: own, inputs, steps, ...more };
    return own;
  }

  function stepsOf(list, copies, isInSwitch = false) {
    const [early, late] = [[], []];
    for (const block of list) {
      const id = `s${++count}`;
      if (block.kind === "lane") {
        const { making, using } = laneSteps(id, block, block.isParallel && !block.isLate && !isInSwitch);
        lanes.set(id, block);
        takes += copies;
        early.push(...making);
        (block.isLate ? late : early).push(...using);
      } else if (block.kind === "switch") {
        const unchosen = [call(`${id}_never`, "take", { lane: "unchosen" })];
        const cases = { chosen: stepsOf(block.blocks, copies, true) };
        early.push({ id, kind: "switch", on: "chosen{{input.value}}", cases, default: unchosen });
      } else {
        const isMap = block.kind === "map";
        const child = file(`${name}-${id}`, stepsOf(block.blocks, copies * (isMap ? ITEMS.length : 1)));
        const items = `{{input.items}}${isMap ? "{{item}}" : ""}`;
        const calling = { id: `${id}_call`, kind: "workflow", call: child, with: { items } };
        early.push(isMap ? map(id, ITEMS, [calling]) : calling);
      }
    }
    return [...early, ...late];
  }

  function laneSteps(id, { route, isGated }, isParallel) {
    const path = `out/{{run.key}}-${id}.txt`;
    const after = (step) => (isParallel ? { independent: true, dependsOn: step } : {});
    const isFile = route === "file";
    const making = [
      isFile
        ? agent(id, `make ${id}`, { out: path, ...after(undefined) })
        : call(id, "make", { lane: id }, after(undefined)),
    ];
    const shown = { title: `Card ${id}`, summaryFrom: isFile ? path : resultOf(id), reviseTo: id };
    if (isGated) making.push(gate(`${id}_gate`, { ...shown, ...after(id) }));
    const behind = after(making.at(-1).id);
    const via = `${id}_via`;
    const passing = {
      agent: () => agent(via, `repeat <<${resultOf(id)}>>`),
      script: () => script(via, `cat "$WF_STEP_${id.toUpperCase()}_FILE"`),
      message: () => call(via, "send_message", { text: resultOf(id) }),
      child() {
        const echo = file(`${name}-echo`, [call("echo", "echo", { value: "{{input.value}}" })]);
        return { id: via, kind: "workflow", call: echo, with: { value: resultOf(id) } };
      },
    }[route]?.();
    const source = passing && route !== "message" ? via : id;
    const taken = { lane: id, items: "{{input.items}}", value: resultOf(source), ...(isFile && { path }) };
    const take = call(`${id}_take`, "take", taken, behind);
    return { making, using: passing ? [{ ...passing, ...behind }, take] : [take] };
  }

  const steps = [call("look", "look", { upload: "{{input.upload}}" }), ...stepsOf(blocks, 1)];
  file(name, steps, fields);
  files[`workflows/${name}.yaml`].inputs.push({ name: "upload", type: "file" });
  return { files, lanes, takes };
}

/** The items that a step's key lies in, as `input.items` should spell them. */
export const itemsIn = (key) => [...key.matchAll(/\[(\d+)\]/g)].map(([, index]) => ITEMS[index]).join("");
