import { distance } from "fastest-levenshtein";
import type { Place, Restated } from "./document/place.js";
import { roleSchema } from "./schema.js";
import { fold } from "./suggest.js";

const OUR_FIELDS = Object.keys(roleSchema.shape).map(fold);
/** Other tools' fields that are as near to one of ours as a slip of the hand is. */
const LOOK_ALIKES = ["mode", "modes", "agents", "executor", "entity", "allowedtools"];
const LONG_NAME = 7;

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
  }
  const [tools, servers] = [fields.get("tools"), fields.get("mcpServers")];
  if (tools.isMap) {
    // opencode turns single tools on and off.
    const turned = (to: boolean): string[] => tools.entries().flatMap((one) => (one.json() === to ? one.name : []));
    kept[tools.name] = tools.restate(["files", ...turned(true)]);
    kept[fields.get("disallowedTools").name] ??= tools.restate(turned(false));
  }
  if (servers.exists) kept[servers.name] = servers.restate(servers.items().flatMap(serverNamesIn));
  return fields.restate(kept);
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
