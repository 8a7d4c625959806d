import { OPTION } from "./rules.js";

const TYPE_OF = { [OPTION.string]: "string", [OPTION.boolean]: "boolean", [OPTION.number]: "number" };

/** The options of an interaction. It refuses what Discord's client would not let a person send. */
export function optionsFor({ name: command, options = [] }, values, attach) {
  const missing = options.find(({ name, required }) => required && values[name] === undefined);
  if (missing) throw new Error(`/${command} needs its option ${missing.name}.`);
  return Object.entries(values).map(([name, value]) => {
    const { type, choices } = options.find((option) => option.name === name) ?? {};
    if (type === OPTION.attachment) return { name, type, value: attach(value) };
    const fits = type === OPTION.integer ? Number.isInteger(value) : typeof value === TYPE_OF[type];
    const isOffered = choices?.some((choice) => choice.value === value) ?? true;
    if (!fits || !isOffered) throw new Error(`/${command} has no option ${name} that takes ${value}.`);
    return { name, type, value };
  });
}

/** Fills in a subcommand's options from a typed line: its leading words, then `name=value` pairs, then the rest. */
export function valuesFor({ options = [] }, line: string, [file]) {
  const values = {};
  let rest = line;
  const take = (pattern: RegExp) => {
    const match = pattern.exec(rest);
    rest = rest.slice(match?.[0].length ?? 0).trimStart();
    return match;
  };
  for (const { name } of options.filter(({ autocomplete }) => autocomplete)) {
    const word = take(/^(?:"([^"]*)"|(\S+))/);
    if (word) values[name] = word[1] ?? word[2];
  }
  const [prose, ...others] = options.filter(({ type, autocomplete }) => type === OPTION.string && !autocomplete);
  for (const { name } of others) {
    const pair = take(new RegExp(`^${name}=(\\S+)`));
    if (pair) values[name] = pair[1];
  }
  if (rest !== "") values[prose.name] = rest.replace(new RegExp(`^${prose.name}=`), "");
  if (file) values[options.find(({ type }) => type === OPTION.attachment).name] = file;
  return values;
}
