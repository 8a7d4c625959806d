export interface OldHost {
  name: string;
  version: string;
  oldest: string;
  /** What does not work until it is upgraded. */
  effect: string;
  /** The command that upgrades it. */
  fix: string;
}

/** Says what is wrong, if the version is older than the oldest that works. */
export function ageProblem({ name, version, oldest, effect, fix }: OldHost): string | undefined {
  if (version.localeCompare(oldest, "en", { numeric: true }) >= 0) return undefined;
  return `${name} ${version} is older than ${oldest}, which Cuegate needs: ${effect}. Upgrade it: ${fix}`;
}
