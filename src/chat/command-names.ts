import { contentHash } from "../system/content-hash.js";

/** What a platform takes in a command: ASCII letters, digits and `_`, or the letters of any script and `-` too. */
export type CommandStyle = "ascii" | "unicode";

const MAX_LENGTH = 32;
const HASH_LENGTH = 6;
/** Ours, and the ones that people expect a bot to answer itself. */
const RESERVED = new Set(["wf", "start", "help", "settings", "quit", "exit"]);

const SPELLINGS: Record<CommandStyle, (name: string) => string> = {
  ascii: (name) => name.replace(/[^a-z0-9_]+/g, "_"),
  unicode: (name) => name.replace(/[^\p{Ll}\p{Lo}\p{Lm}\p{N}_-]+/gu, "-"),
};

/**
 * A valid slash command, without its slash, for each name; no two are the same. It also suits the names of options.
 * The result does not depend on the order of `names`. Chat understands every command that this gives.
 */
export function commandNames(names: readonly string[], style: CommandStyle): Map<string, string> {
  const plain = names.map((name) => [name, plainCommand(name, style)] as const);
  const claims = new Map<string, number>();
  for (const [, command] of plain) claims.set(command, (claims.get(command) ?? 0) + 1);
  return new Map(
    plain.map(([name, command]) => {
      const isFree = command !== "" && !RESERVED.has(command) && (command === name || claims.get(command) === 1);
      return [name, isFree ? command : hashedCommand(name, style)];
    }),
  );
}

/** The one of `names` that a command stands for, on any platform. */
export function nameForCommand(command: string, names: readonly string[]): string | undefined {
  const typed = command.toLowerCase();
  for (const style of ["ascii", "unicode"] as const) {
    // A menu holds only the enabled workflows, so it may have settled a clash differently.
    const matches = names.filter((name) => plainCommand(name, style) === typed);
    const plain = matches.length === 1 ? matches[0] : matches.find((name) => name === typed);
    if (plain !== undefined && !RESERVED.has(typed)) return plain;
    const hashed = /_[0-9a-f]{6}$/.test(typed) && names.find((name) => hashedCommand(name, style) === typed);
    if (hashed) return hashed;
  }
  return undefined;
}

function spell(name: string, style: CommandStyle): string {
  return SPELLINGS[style](name.toLowerCase());
}

/** Empty when the name is too long, or has no letter or digit that the platform takes. */
function plainCommand(name: string, style: CommandStyle): string {
  const command = spell(name, style);
  return command.length <= MAX_LENGTH && /[^_-]/.test(command) ? command : "";
}

function hashedCommand(name: string, style: CommandStyle): string {
  const stem = spell(name, style)
    .slice(0, MAX_LENGTH - HASH_LENGTH - 1)
    .replace(/^[_-]+|[_\-\p{Cs}]+$/gu, "");
  return `${stem || "wf"}_${contentHash(name).slice(0, HASH_LENGTH)}`;
}
