import type { Place } from "../document/place.js";
import { slipsBetween } from "../suggest.js";

const USUAL_TOOLS = ["Read", "Write", "Edit", "Bash", "Shell", "fetch", "WebFetch", "knowledge"];
const BAN = /^([\p{L}\p{N}_.*:@-]+)\s*(?:\((.+)\))?$/su;

/** A grant that names no tool gives nothing, which its author soon sees. Such a ban would never be noticed. */
export function checkBans(place: Place, bans: string[] = []): void {
  for (const ban of bans) {
    const [, name, pattern = ""] = BAN.exec(ban) ?? [];
    const refuse = (hint: string): undefined => place.error(`"${ban}" would forbid nothing`, hint, ban);
    const meant = USUAL_TOOLS.find((tool) => slipsBetween(name?.toLowerCase() ?? "", tool.toLowerCase()) === 1);
    if (name === undefined) refuse("write the list as in disallowedTools: [Write, Bash(rm *)]");
    else if (/^(\*+|all)$/i.test(name)) refuse("list what it may use under tools, or write tools: [] for none");
    else if (meant)
      refuse(`did you mean "${meant}"? Write an MCP server as mcp__SERVER, or its tool as mcp__SERVER__TOOL`);
    else if (hasChoices(name, pattern)) refuse(`give each pattern a ${name}(…) of its own`);
  }
}

/** A comma is text in a command, and in a path or a host it is an attempt at a list. */
const hasChoices = (name: string, pattern: string): boolean =>
  /^(read|write|edit|(web)?fetch)$/i.test(name) && pattern.includes(",");
