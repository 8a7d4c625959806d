import type { Place } from "../document/place.js";
import { reportType } from "../document/read.js";
import type { Template } from "../plan.js";
import { VARIABLE_NAME } from "../variables.js";
import { splitNames } from "./fields.js";
import { type Node, templateAt, type Unit } from "./unit.js";

const RESERVED = /^(WF|CUEGATE)_/;
/** What these hold is run, or decides which program is. */
const CHOOSES_CODE =
  /^(PATH|ENV|BASH_ENV|IFS|PS4|SHELLOPTS|(LD|DYLD)_\w+|NODE_(OPTIONS|PATH)|PYTHON(PATH|HOME|STARTUP)|PERL5\w+|RUBY(OPT|LIB)|GIT_(SSH|SSH_COMMAND|CONFIG_\w+))$/;

export function readEnv(unit: Unit, node: Node): Record<string, Template> | undefined {
  const place = node.place.get("env");
  if (!place.exists) return undefined;
  if (!place.isMap) reportType(place, "a mapping of names to text");
  const variables = place.entries().map((entry) => {
    checkName(entry.key, entry.name);
    if (entry.isList || entry.isMap) reportType(entry, "text");
    const template = templateAt(unit, entry, node);
    if (CHOOSES_CODE.test(entry.name) && template.some((part) => typeof part !== "string" && part.root !== "config"))
      entry.error(`a value in ${entry.name} would choose what code runs`, "use another name, or {{config.NAME}}");
    if (/^\$\{\w+\}$/.test(entry.text ?? ""))
      entry.warn("this is plain text, and is not read from .env", "list the name under secrets");
    return [entry.name, template];
  });
  return Object.fromEntries(variables);
}

export function readSecretNames(place: Place): string[] | undefined {
  if (!place.exists) return undefined;
  return place.items().flatMap((item) => {
    const names = splitNames([item.text ?? ""]) ?? [];
    for (const name of names) checkName(item, name);
    return names;
  });
}

function checkName(place: Place, name: string): void {
  if (!VARIABLE_NAME.test(name))
    place.error("this is not the name of a variable", "give the name alone, in A-Z, digits and _");
  else if (RESERVED.test(name))
    place.error("names that begin with WF_ or CUEGATE_ are Cuegate's own", "choose another");
}
