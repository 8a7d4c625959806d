import { distance } from "fastest-levenshtein";
import type { Place, Restated } from "./document/place.js";
import { roleSchema } from "./schema.js";
import { fold } from "./suggest.js";

const OUR_FIELDS = Object.keys(roleSchema.shape).map(fold);
/** Other tools' fields that are as near to one of ours as a slip of the hand is. */
const LOOK_ALIKES = ["mode", "modes", "agents", "executor", "entity", "allowedtools"];
const LONG_NAME = 7;
/** What people call `disallowedTools` when they write it from memory. */
const OTHER_BANS =
  /^(deny|disallow(ed)?|(deny|denied|disallow|forbid(den)?|excluded?|block(ed)?|ban(ned)?|disabled?)tools?)$/;

/**
 * Restates a persona that was written for another tool, such as a Claude Code subagent, as one of ours. A field that
 * is not ours is left out, unless it looks like a misspelling of one: that stays, so that it is reported.
 */
export function withoutForeignFields(fields: Place): Place {
  if (!fields.isMap) return fields;
  const kept: Record<string, Restated> = {};
  for (const entry of fields.entries()) {
    const name = fold(entry.name);
    if (OUR_FIELDS.includes(name) || isMisspelt(name)) kept[entry.name] = entry;
    else if (OTHER_BANS.test(name)) entry.key.error(`unknown field "${entry.name}"`, 'did you mean "disallowedTools"?');
    else refuseNestedTools(entry, fields);
  }
  const [tools, servers] = [fields.get("tools"), fields.get("mcpServers")];
  // opencode turns single tools on and off, and all of them as `*`.
  const turned = (to: boolean): string[] => tools.entries().flatMap((one) => (one.json() === to ? one.name : []));
  if (tools.isMap)
    kept[tools.name] = tools.restate([...(turned(false).includes("*") ? [] : ["files"]), ...turned(true)]);
  const bans = fields.get("disallowedTools");
  const moreBans = [...turned(false).filter((name) => name !== "*"), ...foreignBans(fields)];
  if (moreBans.length > 0) kept[bans.name] = bans.restate([...bans.items(), ...moreBans]);
  if (servers.exists) kept[servers.name] = servers.restate(servers.items().flatMap(serverNamesIn));
  return fields.restate(kept);
}

/** Under a field that is ignored, such as `metadata`, a list would leave the role with the default tools. */
function refuseNestedTools(ignored: Place, fields: Place): void {
  for (const list of ["tools", "disallowedTools"].filter((name) => !fields.get(name).exists)) {
    const nested = ignored.get(list);
    if (nested.exists)
      nested.key.error(`"${nested.name}" is under "${ignored.name}", so it would limit nothing`, "unindent it");
  }
}

/** Other tools' fields never give a role more, but what they take away stays away. */
function foreignBans(fields: Place): string[] {
  const denied = fields
    .get("permission")
    .entries()
    .flatMap(({ name, text }) => (text === "deny" && name !== "*" ? (name === "edit" ? "write" : name) : []));
  const allowed = fields.get("allowedTools");
  const mayWrite = allowed.items().some(({ text = "" }) => /write|edit|files|^\*$/i.test(text));
  const isReadOnly =
    fields.get("permissionMode").text === "plan" ||
    fields.get("readonly").json() === true ||
    (allowed.exists && !mayWrite && !fields.get("tools").exists);
  return [...new Set([...denied, ...(isReadOnly ? ["write"] : [])])];
}

/** A server's definition is a program to run, so it counts only where the operator wrote it. */
function serverNamesIn(item: Place): Restated[] {
  if (!item.isMap) return [item];
  return item.entries().map((server) => {
    if (server.isMap) {
      const hint = `it is used if cuegate.yaml has "${server.name}" under mcpServers; then give only its name here`;
      server.key.warn("a persona cannot define an MCP server", hint);
    }
    return server.name;
  });
}

function isMisspelt(name: string): boolean {
  if (LOOK_ALIKES.includes(name)) return false;
  const letters = (word: string): string => [...word].sort().join("");
  return OUR_FIELDS.some((ours) => {
    // Two edits turn `tools` into `hooks`, so a short name is allowed them only as a swap of letters.
    const slips = ours.length >= LONG_NAME || letters(ours) === letters(name) ? 2 : 1;
    return distance(name, ours) <= slips;
  });
}
