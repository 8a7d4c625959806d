import type { Place } from "../document/place.js";
import { readFields } from "../document/read.js";
import { bindInputs } from "../inputs.js";
import type { Arguments, Input } from "../plan.js";
import { inputSchema } from "../schema.js";
import { suggest } from "../suggest.js";
import { readEnum } from "./outputs.js";

/** For fields that are written as inputs are, but whose `enum` and `default` may hold references. */
interface FieldReader {
  isLeftForLater(place: Place): boolean;
  onRead(input: Input, place: Place, left: { enum?: Place; default?: Place }): void;
}

export function readInputs(list: Place, reader?: FieldReader): Input[] {
  const inputs = new Map<string, Input>();
  for (const place of itemsOf(list)) {
    const { name, type = "str", required = false, description } = readFields(place, inputSchema);
    if (name === undefined) continue;
    if (inputs.has(name)) place.get("name").error(`two ${reader ? "fields" : "inputs"} are called "${name}"`);
    const input: Input = { name, type, required, description };
    const [members, fallback] = [place.get("enum"), place.get("default")];
    const ifLeft = (part: Place): Place | undefined => (reader?.isLeftForLater(part) ? part : undefined);
    const left = { enum: ifLeft(members), default: ifLeft(fallback) };
    if (members.exists && !left.enum) input.enum = readEnum(members, type);
    if (!left.default) input.default = readDefault(fallback, input);
    inputs.set(name, input);
    reader?.onRead(input, place, left);
  }
  return [...inputs.values()];
}

function readDefault(place: Place, input: Input): Input["default"] {
  // As typed, so that `default: 1.10` for text is not 1.1.
  const { values, problems } = bindInputs([{ ...input, required: false }], {
    [input.name]: place.text ?? place.json(),
  });
  for (const { message } of problems) place.error(`this default does not fit: ${message}`);
  return Object.hasOwn(values, input.name) ? values[input.name] : undefined;
}

/** Beside a list of mappings, people write a list of names, or one mapping by name. */
function itemsOf(list: Place): Place[] {
  if (list.isMap && list.get("name").text === undefined) {
    return list.entries().map((entry) => {
      const fields = Object.fromEntries(entry.entries().map((field) => [field.name, field]));
      if (entry.exists && !entry.isMap)
        entry.error("an input is a mapping of fields", `write it as ${entry.name}: { required: true }`);
      return entry.restate({ name: entry.name, ...fields });
    });
  }
  return list.items().map((item) => (item.text === undefined ? item : item.restate({ name: item })));
}

/** Checks what a trigger, a hook or a parent passes to a workflow, as far as that is known before it runs. */
export function checkPassedInputs(place: Place, passed: Arguments, workflow: { name: string; inputs: Input[] }): void {
  const literals = Object.entries(passed).flatMap(([name, argument]) =>
    "literal" in argument ? [[name, argument.literal] as const] : [],
  );
  const names = workflow.inputs.map(({ name }) => name);
  for (const name of Object.keys(passed).filter((one) => !names.includes(one))) {
    place.get(name).key.error(`${workflow.name} has no input "${name}"`, suggest(name, names));
  }
  for (const { input, problem, message } of bindInputs(workflow.inputs, Object.fromEntries(literals)).problems) {
    if (problem === "invalid") place.get(input).error(message);
    if (problem === "missing" && !Object.hasOwn(passed, input)) {
      place.error(
        `${workflow.name} requires the input "${input}"`,
        `pass it under "${place.name}", or give it a default`,
      );
    }
  }
}
