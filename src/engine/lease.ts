/** Who has the right to execute a run's tasks. `orphaned` is in the name of a worker that is not executing them. */
export type Lease = "mine" | "free" | "other" | "orphaned";

export interface LeaseFacts {
  lease: Lease;
  /**
   * `claim`: this process was asked to execute the run, and has what the plan needs. `update`: it only applies an
   * event. `take-over`: it records that the holder has died, and leaves the rest to whoever claims the run next.
   */
  intent: "claim" | "update" | "take-over";
  /** It holds the lease by a claim, and not merely for a chore. */
  hasClaimed: boolean;
  process: "executing" | "commands-only" | "closing";
}

export interface LeaseTerms {
  /** The claim stands, or is made now. */
  claims: boolean;
  /** Steps that are ready are started. */
  startsSteps: boolean;
  /** Whose the lease is afterwards, if the run has work in flight. With none it is always nobody's. */
  holder: "this-process" | "unchanged" | "nobody";
}

/** What this process may do with a run in one commit. */
export function leaseTerms({ lease, intent, hasClaimed, process }: LeaseFacts): LeaseTerms {
  if (lease === "other") return { claims: false, startsSteps: false, holder: "unchanged" };
  const isAble = process === "executing" && intent !== "take-over";
  const claims = (lease === "mine" && hasClaimed) || (intent === "claim" && isAble);
  // A holder sees its tasks out, even as it closes. Anyone able does a chore, which needs no agent and no claim.
  const holder = lease === "mine" || isAble ? "this-process" : "nobody";
  return { claims, startsSteps: claims && process !== "closing", holder };
}
